import { describe, expect, test } from 'vitest';
import { ByteWriter } from '../../../src/core/bytes.ts';
import { FrameReader } from '../../../src/rocketmq/remoting/frames.ts';
import { MINUTE } from '../../support/broker.ts';
import { seededRandom } from '../../support/random.ts';
import {
  bodiesOf,
  CODE,
  ERROR,
  encode,
  framed,
  heartbeat,
  OK,
  ONE_WAY,
  refusal,
  sending,
  startRemoting,
  UNSUPPORTED,
} from './support.ts';

const ROUTE = { code: CODE.route, fields: { topic: 'orders' } };
const prefix = (length, encoding, headerBytes) =>
  new ByteWriter()
    .u32(length)
    .u32(encoding * 2 ** 24 + headerBytes)
    .finish();
const binaryHeader = () => new ByteWriter().u16(CODE.route).u8(0).u16(0).u32(1).u32(0);

describe.each([
  { name: 'JSON', binary: false },
  { name: 'binary', binary: true },
])('with $name headers', ({ binary }) => {
  test('a delayed message goes in and comes out whole, and answers are in the same encoding', async () => {
    const { broker, open } = await startRemoting();
    const client = await open({ binary });
    const body = Buffer.from([0, 255, 1, 2, 128]);
    const kept = { UNIQ_KEY: 'AB12', TAGS: '已付', KEYS: 'a b', 备注: '"\\\n😀' };
    const sent = await client.call(sending(body, { ...kept, DELAY: 5, WAIT: true }, { g: 1234, h: 7, e: 3 }));
    expect(sent).toMatchObject({
      code: OK,
      binary,
      fields: { queueId: '3', msgId: expect.stringMatching(/^7F000001[0-9A-F]{24}$/) },
    });

    const offset = await client.subscribe();
    await broker.advance(MINUTE - 1);
    expect(await broker.counts()).toMatchObject({ scheduled: 1 });
    await broker.advance(1);
    const pulled = await client.pull(offset);
    expect(pulled).toMatchObject({
      binary,
      next: offset + 1,
      messages: [{ body, offset, topic: 'orders', flag: 7, sentAt: 1234 }],
    });
    expect(pulled.messages[0].properties).toEqual({
      ...kept,
      'x-attempt': '1',
      'x-due-at': String(broker.clock.now()),
    });
    expect(await client.call({ code: 17 })).toMatchObject({ ...refusal(UNSUPPORTED, 'request code 17'), binary });
  });

  test('frames are read wherever the stream is cut', () => {
    const random = seededRandom(1);
    const bodies = Array.from({ length: 300 }, (_, n) => `${n}.`.repeat(random.below(random.pick([2, 50, 2000]))));
    const stream = Buffer.concat(bodies.map((body, opaque) => encode({ ...sending(body), opaque, binary })));
    const reader = new FrameReader();
    const requests = [];
    for (let at = 0; at < stream.length; ) {
      const start = at;
      at += 1 + random.below(random.pick([2, 30, 5000]));
      reader.push(Buffer.from(stream.subarray(start, at)));
      for (let next = reader.next(); next; next = reader.next()) requests.push(next);
    }
    expect(bodiesOf(requests)).toEqual(bodies);
    expect(reader.heldBytes).toBe(0);
  });

  test('requests with odd values are all answered, and none is an internal error', async () => {
    const { open } = await startRemoting();
    const random = seededRandom(2);
    const odd = [
      undefined,
      '',
      '-1',
      '0',
      '1',
      '8',
      '1.5',
      'NaN',
      'true',
      '1e30',
      '9'.repeat(19),
      `-${'9'.repeat(19)}`,
      `${2 ** 53 - 1}`,
      `${1 - 2 ** 53}`,
      '%RETRY%billing',
      '%DLQ%billing',
      '__proto__',
      'a@b',
      '\0',
      '\ud800',
      '长'.repeat(100),
    ];
    const queue = { consumerGroup: 'billing', topic: 'orders', queueId: 0 };
    const usual = [
      sending('x', {}, { g: 1, h: 0, j: 0, l: 16, m: false }),
      sending('x', { TRAN_MSG: true }),
      { code: CODE.sendLong, fields: { topic: 'orders', queueId: 0, sysFlag: 0, bornTimestamp: 1, properties: '' } },
      { code: CODE.endTransaction, fields: { commitOrRollback: 8, tranStateTableOffset: 1, commitLogOffset: 1 } },
      { code: CODE.recall, fields: { recallHandle: 'x' } },
      { code: CODE.sendBack, fields: { group: 'billing', offset: 1, delayLevel: 0, maxReconsumeTimes: 16 } },
      { code: CODE.pull, fields: { ...queue, queueOffset: 0, sysFlag: 1, commitOffset: 0, maxMsgNums: 1 } },
      ...[CODE.readOffset, CODE.commit, CODE.members].map((code) => ({ code, fields: { ...queue, commitOffset: 0 } })),
      ROUTE,
    ];
    const timers = [
      'DELAY',
      'TIMER_DELAY_SEC',
      'TIMER_DELIVER_MS',
      'CHECK_IMMUNITY_TIME_IN_SECONDS',
      'PGROUP',
      'TAGS',
      'UNIQ_KEY',
      '__SHARDINGKEY',
      'x-deliver-in',
      'x-schedule-key',
      'CC',
    ];
    const requests = odd.flatMap((value) => [
      ...usual.flatMap((request) =>
        Object.keys(request.fields).map((name) => ({ ...request, fields: { ...request.fields, [name]: value } })),
      ),
      ...timers.map((name) => sending('x', { [name]: value, TRAN_MSG: random.chance(0.5) })),
      ...['topic', 'group'].map((name) => heartbeat({ [name]: value })),
      heartbeat({ subscription: { subString: value } }),
      heartbeat(),
    ]);
    // A pull from the retry topic is answered only by the clock.
    const asked = requests.filter(({ code, fields }) => code !== CODE.pull || fields.topic !== '%RETRY%billing');
    const client = await open({ binary });
    await client.subscribe();
    const replies = await Promise.all(asked.map((request) => client.call(request)));
    expect(replies.filter(({ code, remark }) => code === 'closed' || /internal/.test(remark))).toEqual([]);
    await client.send('and then a good one');
  });
});

test('a frame that cannot be read is answered with the cause, and closes only its own connection', async () => {
  const { open, broker } = await startRemoting();
  const bystander = await open();
  const cases = [
    ['GET / HTTP/1.1\r\n\r\n', "not RocketMQ's protocol"],
    [prefix(0xffffffff, 0, 2), 'over the limit of 16777216'],
    [prefix((16 << 20) - 3, 0, 2), 'over the limit of 16777216'],
    [prefix(0, 0, 0), 'longer than its frame'],
    [prefix(10, 0, 7), 'longer than its frame'],
    [prefix(1 << 20, 0, (256 << 10) + 1), 'the limit of 262144'],
    [prefix(10, 2, 2), 'no header encoding 2'],
    [framed(0, ''), 'not JSON'],
    [framed(0, '{"code":'), 'not JSON'],
    [framed(0, '['.repeat(200_000)), 'not JSON'],
    [framed(0, 'null'), 'not a JSON object'],
    [framed(0, '{"code":"310"}'), 'whole numbers'],
    [framed(0, '{"code":310,"opaque":1e20}'), 'whole numbers'],
    [framed(1, 'short'), 'past the end'],
    [framed(1, binaryHeader().u32(0xffffffff).finish()), 'past the end'],
    [framed(1, binaryHeader().u32(0).u32(7).u16(1).text('a').u32(9).finish(), 'is not in the header'), 'past the end'],
  ];
  for (const [bytes, why] of cases) {
    const client = await open();
    await client.expect({ code: CODE.heartbeat, body: '{"clientID":"logs in"}' });
    // What came before it counts, and is answered.
    const before = client.call(sending('x', { DELAY: 1 }), (good) => Buffer.concat([good, Buffer.from(bytes)]));
    await client.closed;
    expect([await before, client.unasked], why).toMatchObject([{ code: OK }, [refusal(ERROR, why)]]);
    await bystander.expect(ROUTE);
  }
  expect(await broker.counts()).toMatchObject({ scheduled: cases.length });
});

test('a bad JSON body fails its request, and the connection goes on', async () => {
  const client = await (await startRemoting()).open();
  for (const [body, why] of [
    ['{', 'not JSON'],
    ['[]', 'not a JSON object'],
    ['{}', 'lacks clientID'],
    ['{"consumerDataSet":[1]}', 'consumerDataSet must be a list of objects'],
    [`{"a":"${'x'.repeat(1 << 20)}"}`, 'over the limit of 1048576'],
  ])
    expect(await client.call({ code: CODE.heartbeat, body })).toMatchObject(refusal(ERROR, why));
  await client.send('x');
});

test('one-way sends are not answered, and count although the client hangs up at once', async () => {
  const { open, broker } = await startRemoting();
  const client = await open();
  const bodies = Array.from({ length: 20 }, (_, n) => String(n));
  client.socket.end(Buffer.concat(bodies.map((body) => encode({ ...sending(body), flag: ONE_WAY }))));
  await client.closed;
  expect(client.unasked).toEqual([]);
  await expect.poll(async () => (await broker.session().topics.list()).length).toBe(1);
  const consumer = await open();
  const offset = await consumer.subscribe();
  await broker.idle();
  expect(bodiesOf((await consumer.pull(offset)).messages)).toEqual(bodies);
});

test.each([
  [undefined, (port) => `127.0.0.1:${port}`],
  [{ host: 'mq.example' }, (port) => `mq.example:${port}`],
  [{ host: '2001:db8::1', port: 19876 }, () => '[2001:db8::1]:19876'],
])('a route names the advertised address %j', async (rocketmqAdvertise, addressAt) => {
  const { open, broker } = await startRemoting({ rocketmqAdvertise });
  const { body } = await (await open()).expect(ROUTE);
  expect(JSON.parse(body).brokerDatas).toMatchObject([{ brokerAddrs: { 0: addressAt(broker.server.rocketmqPort) } }]);
});
