import { expect, test } from 'vitest';
import { MINUTE } from '../../support/broker.ts';
import { call, range } from '../../support/client.ts';
import { declareDelayed, delay, publish, startFront } from './harness.ts';

const later = (headers = {}) => ({ headers: { 'x-deliver-in': '1m', ...headers } });

test("a wrong password gets RabbitMQ's own refusal", async () => {
  const { rabbit, connect } = await startFront();
  const login = { user: (await rabbit.addUser()).user, password: 'wrong' };
  const { message } = await rabbit.connect(login).catch((error) => error);
  expect(message).toContain('403');
  await expect(connect(login)).rejects.toThrow(message);
});

test('a client may schedule only what RabbitMQ would let it publish, and asking delivers nothing', async () => {
  const { rabbit, channel, connect, refusal, scheduled, ready } = await startFront();
  await channel.assertExchange('inner', 'direct', { internal: true });
  await channel.assertExchange('closed', 'direct');
  const login = await rabbit.addUser({ write: '^(later|inner|missing)$' });
  const connection = await connect(login);
  const refused = (...message) => refusal((one) => publish(one, ...message), connection);

  const { message } = await refused('closed', 'k', 'm');
  expect(await refused('closed', 'k', 'm', later())).toMatchObject({ code: 403, message });
  expect(await refused('', 'jobs', 'm', later())).toMatchObject({ code: 403 });
  expect(await refused('inner', 'k', 'm', later())).toMatchObject({ code: 403 });
  expect(await refused('missing', 'k', 'm', later())).toMatchObject({ code: 404 });
  expect(await refused('later', 'k', 'm', { ...later(), userId: 'someone' })).toMatchObject({ code: 406 });
  expect(await refused('later', 'k', 'm', { ...later(), replyTo: 'amq.rabbitmq.reply-to' })).toMatchObject({
    code: 406,
  });
  expect(await refusal((one) => declareDelayed(one, 'closed'), connection)).toMatchObject({ code: 403 });
  expect(await scheduled()).toBe(0);

  await publish(await rabbit.channel(connection), 'later', 'k', 'm', { ...delay(MINUTE), userId: login.user });
  expect([await scheduled(), await ready()]).toEqual([1, 0]);
});

test('a permission that is taken away stops holding within seconds, on the same connection', async () => {
  const { rabbit, broker, connect, refusal } = await startFront();
  const login = await rabbit.addUser();
  const connection = await connect(login);
  await publish(await rabbit.channel(connection), 'later', 'k', 'm', delay(MINUTE));
  await rabbit.permit(login.user, { read: '.*' });
  broker.networkClock.advance(2000);
  expect(await refusal((one) => publish(one, 'later', 'k', 'm', delay(MINUTE)), connection)).toMatchObject({
    code: 403,
  });
});

test('topic permissions are asked for each key, and one refusal among many closes only its own channel', async () => {
  const { rabbit, channel, connect, refusal, scheduled } = await startFront();
  await declareDelayed(channel, 'news', 'topic');
  const login = await rabbit.addUser();
  await rabbit.api('PUT', `topic-permissions/${rabbit.vhost}/${login.user}`, {
    exchange: 'news',
    write: '^ok',
    read: '',
  });
  const connection = await connect(login);
  const [good, bad] = [await rabbit.channel(connection), await rabbit.channel(connection)];

  const send = (on, key) => publish(on, 'news', key, 'm', delay(MINUTE));
  const sent = range(200).map((name) => (name === '100' ? send(bad, 'secret') : send(good, `ok.${name}`)));
  const failed = (await Promise.allSettled(sent)).flatMap(({ status }, index) =>
    status === 'rejected' ? [index] : [],
  );
  expect([failed, bad.failure.code, await scheduled()]).toEqual([[100], 403, 199]);
  const copied = (one) => publish(one, 'news', 'ok', 'm', delay(MINUTE, { BCC: ['secret'] }));
  expect(await refusal(copied, connection)).toMatchObject({ code: 403 });
});

test('a key gives no power over a message that its sender could not have published', async () => {
  const { rabbit, channel, connect, refusal, scheduled } = await startFront();
  await declareDelayed(channel, 'news', 'topic');
  const keyed = (key) => delay(MINUTE, { 'x-schedule-key': key });
  await publish(channel, 'later', 'k', 'm', keyed('other exchange'));
  await publish(channel, 'news', 'secret', 'm', keyed('other topic'));
  await publish(channel, 'news', 'ok.1', 'm', keyed('allowed'));
  const login = await rabbit.addUser({ write: '^news$' });
  await rabbit.api('PUT', `topic-permissions/${rabbit.vhost}/${login.user}`, {
    exchange: 'news',
    write: '^ok',
    read: '',
  });
  const connection = await connect(login);

  for (const key of ['other exchange', 'other topic']) {
    for (const message of [
      ['tarry.cancel', key, ''],
      ['news', 'ok.2', 'm', keyed(key)],
    ]) {
      const error = await refusal((one) => publish(one, ...message), connection);
      expect(error.code).toBe(403);
      expect(error.message).not.toMatch(/later|secret/);
    }
  }
  expect(await scheduled()).toBe(3);
  await publish(await rabbit.channel(connection), 'tarry.cancel', 'allowed', '');
  expect(await scheduled()).toBe(2);
});

test('a message can be cancelled after its exchange has gone', async () => {
  const { channel, open, scheduled } = await startFront();
  await publish(channel, 'later', 'k', 'm', delay(MINUTE, { 'x-schedule-key': 'a' }));
  await channel.deleteExchange('later');
  await publish(await open(), 'tarry.cancel', 'a', '');
  expect(await scheduled()).toBe(0);
});

test('many cancels with a routing key each stop at the first that is not allowed, in a transaction too', async () => {
  const { rabbit, channel, connect, refusal, scheduled } = await startFront();
  await declareDelayed(channel, 'news', 'topic');
  const keys = range(400).map((name) => (name === '300' ? 'secret' : `ok.${name}`));
  await Promise.all(keys.map((key) => publish(channel, 'news', key, 'm', delay(MINUTE, { 'x-schedule-key': key }))));
  const login = await rabbit.addUser();
  const permission = { exchange: 'news', write: '^ok', read: '' };
  await rabbit.api('PUT', `topic-permissions/${rabbit.vhost}/${login.user}`, permission);
  const connection = await connect(login);

  const cancelTogether = async (some) => {
    const inTransaction = (await connection.createChannel()).on('error', () => {});
    await call(inTransaction, 'tx.select');
    for (const key of some) inTransaction.publish('tarry.cancel', key, Buffer.alloc(0));
    await call(inTransaction, 'tx.commit');
  };
  await cancelTogether(keys.slice(0, 100));
  await expect(cancelTogether(keys.slice(250))).rejects.toThrow('403');
  expect(await scheduled()).toBe(300);
  const cancelAll = (one) => Promise.all(keys.map((key) => publish(one, 'tarry.cancel', key, '')));
  expect(await refusal(cancelAll, connection)).toMatchObject({ code: 403 });
  expect(await scheduled()).toBe(100);
});
