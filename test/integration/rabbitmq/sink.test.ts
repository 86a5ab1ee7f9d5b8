import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/broker.ts';
import { startLink } from '../../support/link.ts';
import { rabbitVhost } from '../../support/rabbitmq.ts';
import { certificates } from '../operating/certificates.ts';
import {
  bodiesOf,
  bridged,
  drain,
  numbers,
  parkedIn,
  publishAll,
  retrying,
  settled,
  statusOf,
  until,
  untilState,
} from './kit.ts';

/** The sink `out`, and the queue `q` at its far side. */
async function setUp(options, { cluster = false, queueArguments = {} } = {}) {
  const rabbit = await rabbitVhost();
  const far = await rabbit.channel();
  await far.assertQueue('q', { arguments: queueArguments });
  const out = { url: rabbit.url, ...(typeof options === 'function' ? await options(rabbit, far) : options) };
  const broker = await bridged({ sinks: { out }, cluster });
  await until(() => broker.session().control.peek('out', 1));
  const near = await broker.channel();
  /** They fall due together, and so share a batch. */
  const release = async (messages) => {
    const timed = messages.map((message) => {
      const [body, headers, options] = [message].flat();
      return [body, { ...options, headers: { ...headers, 'x-deliver-in': MINUTE } }];
    });
    await publishAll(near, '', 'out', timed);
    await broker.advance(MINUTE);
  };
  return { rabbit, far, broker, near, release };
}

describe.each([false, true])('in a cluster: %s', (cluster) => {
  it('sends what is due, in order, and no sooner', async () => {
    const { far, broker, near } = await setUp({ queue: 'q' }, { cluster });
    await publishAll(near, '', 'out', numbers(1200), { headers: { 'x-deliver-in': '1m' } });
    await broker.advance(MINUTE - 1);
    expect(await far.checkQueue('q')).toMatchObject({ messageCount: 0 });
    await broker.advance(1);
    await settled(broker, 'out');
    const messages = await drain(far, 'q');
    expect(bodiesOf(messages)).toEqual(numbers(1200));
    expect(messages[0].properties.deliveryMode).toBe(2);
    expect(new Set(messages.map(({ properties }) => properties.messageId)).size).toBe(1200);
  });
});

it('keeps properties and header types, and lets no header lead past its target', async () => {
  const { far, broker, release } = await setUp({ queue: 'q' });
  await far.assertQueue('other');
  const kept = { contentType: 'a/b', deliveryMode: 2, priority: 3, messageId: '订单-1', timestamp: 9, replyTo: 'r' };
  const headers = { bytes: Buffer.from([255]), time: { '!': 'timestamp', value: 5 }, nested: { list: [1.5, null] } };
  const large = 'x'.repeat(300_000);
  await release([
    [large, { ...headers, CC: ['other'], 'x-target-queue': 'q' }, { ...kept, userId: 'guest' }],
    ['astray', { 'x-target-queue': 'other' }],
  ]);
  await settled(broker, 'out', 1);
  const [{ content, properties }] = await drain(far, 'q');
  expect(content.toString()).toBe(large);
  expect(properties).toMatchObject({ ...kept, userId: undefined });
  expect(properties.headers).toEqual({ ...headers, 'x-due-at': broker.clock.now(), 'x-original-user-id': 'guest' });
  expect(await drain(far, 'other')).toEqual([]);
  expect((await parkedIn(broker)).astray.detail).toMatch(/'other', and this sink sends only with 'q'/);
});

it("parks each bad message of a batch with RabbitMQ's words, and repeats none of the rest", async () => {
  const { far, broker, release } = await setUp(async (rabbit, channel) => {
    await channel.assertExchange('inner', 'fanout', { internal: true });
    await channel.bindQueue('q', 'amq.topic', '#');
    const login = await rabbit.addUser({ write: '^(amq\\.(default|topic)|inner|absent)$' });
    const topics = { exchange: 'amq.topic', write: '^open', read: '' };
    await rabbit.api('PUT', `topic-permissions/${rabbit.vhost}/${login.user}`, topics);
    return { url: rabbit.urlOf(login) };
  });
  const via = (exchange, key = 'k') => ({ 'x-target-exchange': exchange, 'x-target-routing-key': key });
  const bad = [
    ['missing', /NOT_FOUND - no exchange 'absent'/, via('absent')],
    ['forbidden', /ACCESS_REFUSED .* exchange 'amq.direct'/, via('amq.direct')],
    ['internal', /internal exchange 'inner'/, via('inner')],
    ['topic', /topic 'secret'/, via('amq.topic', 'secret')],
    ['unroutable', /NO_ROUTE .* routing key 'nowhere'/, { 'x-target-queue': 'nowhere' }],
    ['aimless', /has no target/, {}],
    ['torn', /either x-target-queue/, { 'x-target-queue': 'q', ...via('amq.topic') }],
  ];
  await release(
    bad.flatMap(([body, , headers], index) => [
      [String(index), via('amq.topic', `open.${index}`)],
      [body, headers],
    ]),
  );
  await settled(broker, 'out', bad.length);
  expect(bodiesOf(await drain(far, 'q'))).toEqual(numbers(bad.length));
  const parked = await parkedIn(broker);
  for (const [body, words] of bad) {
    expect(parked[body]).toMatchObject({ reason: 'refused', detail: expect.stringMatching(words) });
  }

  await release([['alone', via('absent')]]);
  await settled(broker, 'out', bad.length + 1);
  await far.assertExchange('absent', 'fanout');
  await far.bindQueue('q', 'absent', '');
  await broker.session().control.reschedule({ id: parked.missing.id }, { delayMs: 0 });
  await settled(broker, 'out', bad.length);
  expect(bodiesOf(await drain(far, 'q'))).toEqual(['missing']);
});

it('parks messages at which RabbitMQ closes the connection, and sends the rest without a pause', async () => {
  const { far, broker, release } = await setUp({});
  await far.assertQueue('stream', { arguments: { 'x-queue-type': 'stream' } });
  const [good, bad] = [{ 'x-target-queue': 'q' }, { 'x-target-queue': 'stream', 'x-stream-filter-value': 5 }];
  await release(['bad', 'a', 'worse', 'b'].map((body, index) => [body, index % 2 ? good : bad]));
  await until(async () => expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 2 }));
  expect(bodiesOf(await drain(far, 'q'))).toEqual(['a', 'b']);
  expect((await parkedIn(broker)).worse.detail).toMatch(/^INTERNAL_ERROR - RabbitMQ closed the connection/);
});

it('parks the right one of two that differ only in the headers that route them', async () => {
  const { far, broker, release } = await setUp({ exchange: 'amq.headers' });
  await far.bindQueue('q', 'amq.headers', '', { wanted: true });
  await release([true, false, true].map((wanted) => ['twin', { wanted }, { messageId: 'same', persistent: true }]));
  await settled(broker, 'out', 1);
  expect(await drain(far, 'q')).toHaveLength(2);
  expect((await parkedIn(broker)).twin.content.properties.headers.get('wanted').value).toBe(false);
});

it('waits for room in a full queue, and keeps the order', async () => {
  const queueArguments = { 'x-max-length': 2, 'x-overflow': 'reject-publish' };
  const { far, broker, release } = await setUp({ queue: 'q' }, { queueArguments });
  await release(numbers(4));
  await retrying(broker, 'out', async () => expect((await statusOf(broker, 'out')).counts.errors).toBeGreaterThan(3));
  expect((await statusOf(broker, 'out')).lastError.message).toMatch(/nack: a queue is full/);
  expect(bodiesOf(await drain(far, 'q')).slice(0, 2)).toEqual(['0', '1']);
  await settled(broker, 'out');
  expect(await statusOf(broker, 'out')).toMatchObject({ counts: { messages: 4, parked: 0 } });
});

it("reports a wrong password in RabbitMQ's words, shows no secret, and recovers", async () => {
  let login;
  const { rabbit, far, broker, release } = await setUp(async (rabbit) => {
    login = await rabbit.addUser();
    return { url: rabbit.urlOf({ ...login, password: 'p@ss/word' }), queue: 'q' };
  });
  await release(['kept']);
  await untilState(broker, 'out', 'failing');
  const status = await statusOf(broker, 'out');
  expect(status.lastError.message).toMatch(/^ACCESS_REFUSED - Login was refused/);
  expect(JSON.stringify([status, broker.log.lines])).not.toMatch(/p(@|%40)ss/);
  await rabbit.api('PUT', `users/${login.user}`, { password: 'p@ss/word', tags: [] });
  await settled(broker, 'out');
  expect(bodiesOf(await drain(far, 'q'))).toEqual(['kept']);
});

it('gives up a silent link by its heartbeat, and a silent server by a timeout', async () => {
  let link;
  const { far, broker, release } = await setUp(async (rabbit) => {
    link = await startLink(rabbit);
    return { url: `${rabbit.urlOf(link)}?heartbeat=10`, queue: 'q' };
  });
  await untilState(broker, 'out', 'running');
  link.silence();
  await release(['kept']);
  for (const words of [/silent for 20 s/, /within 10 s/]) {
    await until(async () => {
      broker.networkClock.advance(SECOND);
      expect((await statusOf(broker, 'out')).lastError?.message).toMatch(words);
    });
  }
  link.mend();
  await settled(broker, 'out');
  expect(bodiesOf(await drain(far, 'q'))).toEqual(['kept']);
});

it("checks the server's certificate, and shows its own", async () => {
  const { authority, issue } = await certificates();
  const rabbit = await rabbitVhost();
  const tls = { ...issue('server').pems, ca: authority.pems.cert, requestCert: true };
  const url = rabbit.urlOf(await startLink(rabbit, { tls })).replace('amqp:', 'amqps:');
  const trusting = `${url}?certfile=${issue('tarry').both}&cacertfile=${authority.cert}`;
  const misnamed = { url: `${trusting}&server_name_indication=other.test` };
  const broker = await bridged({ sinks: { trusting: { url: trusting }, stranger: { url }, misnamed } });
  await untilState(broker, 'trusting', 'running');
  for (const [name, words] of [
    ['stranger', /certificate/],
    ['misnamed', /does not match/],
  ]) {
    await untilState(broker, name, 'failing');
    expect((await statusOf(broker, name)).lastError.message).toMatch(words);
  }
});
