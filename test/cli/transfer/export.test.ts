import { Writable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { MINUTE, startBroker } from '../../support/broker.ts';
import { tarry } from '../run.ts';
import { clientOf, fileOf, imported, pendingIn } from './support.ts';

const SETTINGS = { vhosts: ['/', 'shop'] };
const FORMULAS = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1', ' =1'];
const TEXTS = [
  ...FORMULAS,
  "'=1",
  "'",
  "it's",
  '007',
  '1.23457E+17',
  'a;=1,"b"\r\nc\n',
  '关闭',
  '\u001b[2J\u0000\u009b',
];

async function exported(broker, ...flags) {
  const { code, stdout, stderr } = await tarry(broker, ['export', ...flags]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

/** Holds awkward text, binary, typed headers, a parked message, a retry, and a message in another vhost. */
async function startFilled() {
  const broker = await startBroker(SETTINGS);
  const client = clientOf(broker);
  await client.queues.declare('q');
  await client.schedule({ queue: 'q', body: 'retried' });
  await client.schedule({ queue: 'absent', key: 'parked', delay: '1s', body: 'parked' });
  await broker.advance(MINUTE);
  await client.nack('q', await client.receive('q'), { delay: '1h' });
  await client.scheduleBatch(TEXTS.map((text) => ({ queue: 'q', key: text, body: text, type: text, delay: '2h' })));
  await client.schedule({ exchange: 'amq.fanout', delay: '3h', contentType: '', ttl: '1m', priority: 0, group: 'g' });
  await client.withVhost('shop').schedule({ queue: 'q', key: 'k', mode: 'keep', delay: '1h', body: 'shop' });
  const connection = await broker.connect();
  const channel = await broker.channel(connection);
  const headers = { 'x-deliver-in': '4h', bytes: Buffer.from([1]), short: { '!': 'int16', value: 7 }, big: 2 ** 60 };
  channel.publish('amq.topic', 'a.b', Buffer.from([0xff, 0]), { headers, timestamp: 5 });
  await channel.waitForConfirms();
  await connection.close();
  return broker;
}

test.each(['jsonl', 'csv'])('an export as %s is restored exactly', async (format) => {
  const broker = await startFilled();
  const lines = await exported(broker);
  expect(lines.match(/\n/g)).toHaveLength(TEXTS.length + 5);
  const path = await fileOf(await exported(broker, '--format', format), `pending.${format}`);
  const fresh = await startBroker(SETTINGS);

  await imported(fresh, path);

  expect(await exported(fresh)).toBe(lines);
  expect(await pendingIn(clientOf(fresh))).toEqual(await pendingIn(clientOf(broker)));
  expect(await imported(broker, path)).toMatchObject({ scheduled: 0, kept: TEXTS.length + 5 });
});

test('lines name their vhost unless it is /, and flags narrow the export', async () => {
  const broker = await startFilled();
  const rows = async (...flags) => (await exported(broker, ...flags)).trimEnd().split('\n').map(JSON.parse);
  expect((await rows()).filter((row) => 'vhost' in row)).toMatchObject([{ vhost: 'shop', body: 'shop' }]);
  expect(await rows('--vhost', 'shop')).toMatchObject([{ vhost: 'shop' }]);
  expect(await rows('--state', 'parked')).toMatchObject([{ key: 'parked' }]);
});

test('CSV has no formula, and a terminal gets no control character', async () => {
  const broker = await startFilled();
  const csv = await exported(broker, '--format', 'csv');
  expect(csv).toMatch(/^\ufeffvhost,queue,.*\r\n/);
  const cells = parse(csv, { bom: true }).flat();
  expect(cells.filter((cell) => /^[=+\-@\s]/.test(cell))).toEqual([]);
  expect(cells).toEqual(expect.arrayContaining(FORMULAS.map((text) => `'${text}`)));

  for (const format of ['csv', 'jsonl']) {
    const { stdout } = await tarry(broker, ['export', '--format', format], { terminal: true });
    expect(stdout.replace(/\r?\n/g, '')).not.toMatch(/\p{Cc}/u);
  }
});

test('an edited line is refused, unless it is sent as a new message', async () => {
  const broker = await startBroker();
  await clientOf(broker).schedule({ queue: 'q', delay: '1h', body: 'old' });
  const path = await fileOf((await exported(broker)).replace('"old"', '"new"'), 'edited.jsonl');
  expect(await tarry(broker, ['import', path])).toMatchObject({ code: 2, stderr: expect.stringContaining('edited') });
  await imported(broker, path, '--ignore', 'restore');
  expect((await pendingIn(clientOf(broker))).map(({ body }) => body)).toEqual(['old', 'new']);
});

test('a long export never runs ahead of its reader', async () => {
  const broker = await startBroker();
  const messages = Array.from({ length: 2100 }, (_, n) => ({ queue: 'q', delay: '1h', body: `${n}` }));
  await clientOf(broker).scheduleBatch(messages);
  let text = '';
  let queuedMax = 0;
  const stdout = new Writable({
    write(chunk, _encoding, done) {
      text += chunk;
      setImmediate(() => {
        queuedMax = Math.max(queuedMax, stdout.writableLength - chunk.length);
        done();
      });
    },
  });

  await tarry(broker, ['export'], { stdout });

  expect(text.trimEnd().split('\n').map(JSON.parse)).toMatchObject(messages.map(({ body }) => ({ body })));
  expect(queuedMax).toBe(0);
});
