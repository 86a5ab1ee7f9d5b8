import { deflateSync } from 'node:zlib';
import { compressionsAlgorithms } from '@platformatic/kafka';
import { expect, test } from 'vitest';
import { packZstd } from '../../../src/codecs/zstd.ts';
import { ByteWriter } from '../../../src/core/bytes.ts';
import { DAY, START } from '../../support/broker.ts';
import {
  bodiesOf,
  CODE,
  ERROR,
  ILLEGAL,
  NO_TOPIC,
  propertiesText,
  refusal,
  sending,
  startRemoting,
} from './support.ts';

const BODY_BYTES_MAX = (16 << 20) - (64 << 10);
const LATER = { DELAY: 1 };

function batchOf(...messages) {
  const writer = new ByteWriter();
  for (const [body, properties = LATER] of messages) {
    const text = propertiesText(properties);
    writer
      .u32(22 + body.length + text.length)
      .u64(0)
      .u32(0)
      .u32(body.length)
      .text(body)
      .u16(text.length)
      .text(text);
  }
  return { ...sending(writer.finish()), code: CODE.sendBatch };
}

test.each([
  { name: 'zlib', type: 0, pack: deflateSync },
  { name: 'zlib', type: 3, pack: deflateSync },
  { name: 'LZ4', type: 1, pack: compressionsAlgorithms.lz4.compressSync },
  { name: 'Zstandard', type: 2, pack: packZstd },
])('a body in $name (type $type) is kept unpacked, unless it is damaged or too large', async ({ name, type, pack }) => {
  const { open, group } = await startRemoting();
  const client = await open();
  const packed = (body) => sending(body, {}, { f: 1 | (type << 8) });
  const text = 'order 42, '.repeat(1000);
  expect(await client.call(packed(pack(Buffer.alloc(BODY_BYTES_MAX + 1))))).toMatchObject(
    refusal(ILLEGAL, `once it is unpacked, the body is over the limit of ${BODY_BYTES_MAX}`),
  );
  for (const damaged of [text, pack(Buffer.from(text)).subarray(0, -5), ''])
    expect(await client.call(packed(damaged))).toMatchObject(refusal(ILLEGAL, `marked as ${name}, and is damaged`));
  await client.expect(packed(pack(Buffer.from(text))));
  expect(bodiesOf((await client.pull(await client.subscribe())).messages)).toEqual([text]);
  expect(await group()).toMatchObject({ backlog: 1 });
});

test('the largest body with the largest properties comes back in a frame that a client accepts', async () => {
  const client = await (await startRemoting()).open();
  const body = Buffer.alloc(BODY_BYTES_MAX, 'abc');
  await client.expect(sending(body, { note: 'x'.repeat(32_000) }));
  const before = client.socket.bytesRead;
  const { messages } = await client.pull(await client.subscribe());
  expect([messages[0].body.equals(body), messages[0].properties.note.length]).toEqual([true, 32_000]);
  expect(client.socket.bytesRead - before).toBeLessThan(16 << 20);
});

test('a bad send is refused with its cause, in a code that clients do not retry, and stores nothing', async () => {
  const { open, broker } = await startRemoting();
  const client = await open();
  for (const [request, why] of [
    [sending('x', LATER, { b: undefined }), 'lacks'],
    [sending('x', LATER, { b: 't'.repeat(128) }), '127 bytes'],
    [sending('x', LATER, { b: 'a@b' }), '@'],
    [sending('x', LATER, { f: 1 | (4 << 8) }), 'no compression type 4'],
    [sending(Buffer.alloc(BODY_BYTES_MAX + 1), LATER), `over the limit of ${BODY_BYTES_MAX}`],
    [sending('x', { ...LATER, note: 'x'.repeat(32_768) }), 'over the limit of 32767'],
    [sending('x', { ...LATER, TAGS: 'x'.repeat(256) }), 'the tag'],
    [sending('x', { ...LATER, ['x'.repeat(256)]: 'x' }), "a property's name"],
    [sending('x', { DELAY: 'soon' }), 'DELAY must be a whole number'],
    [sending('x', { TIMER_DELIVER_MS: START + 3700 * DAY }), '10 years'],
    [sending('x', { __STARTDELIVERTIME: START * 1000 }), '10 years'],
    [sending('x', { __STARTDELIVERTIME: START / 1000 + 60 }), 'looks like epoch seconds'],
    [sending('x', { TIMER_DELIVER_MS: 1_800_000 }), 'too small for epoch milliseconds'],
    [batchOf(), 'the batch is empty'],
    [{ ...batchOf(), body: batchOf(['one'], ['two']).body.subarray(0, -1) }, 'past the end'],
    [batchOf(['good'], ['bad', { DELAY: 'soon' }]), 'DELAY'],
    [batchOf(['good'], ['bad', { 'x-deliver-in': 'soon' }]), 'x-deliver-in'],
    [batchOf(...Array(10_001).fill([''])), 'at most 10000 messages'],
  ])
    expect(await client.call(request)).toMatchObject(refusal(ILLEGAL, why));
  expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
  expect((await client.expect(batchOf(['one'], ['two']))).fields.msgId.split(',')).toHaveLength(2);
  expect(await broker.counts()).toMatchObject({ scheduled: 2 });
});

test('with creation on first use switched off, a send is told that there is no such topic', async () => {
  const client = await (await startRemoting({ autoCreateTopics: false })).open();
  expect(await client.call(sending('x'))).toMatchObject(refusal(NO_TOPIC, 'orders'));
});

test('a delayed message is cancelled by its recall handle, or by the key in a property', async () => {
  const { open, broker } = await startRemoting();
  const client = await open();
  const { recallHandle } = (await client.expect(sending('x', LATER))).fields;
  await client.expect(sending('x', { ...LATER, 'x-schedule-key': 'order:42' }));
  await client.expect({ code: CODE.recall, fields: { recallHandle } });
  await client.expect({ code: CODE.recall, fields: { recallHandle } }, ERROR);
  await broker.session().control.cancel({ key: 'order:42' });
  expect(await broker.counts()).toMatchObject({ scheduled: 0 });
});

test("another protocol's headers arrive as text, without those that a record cannot carry", async () => {
  const { open, broker } = await startRemoting();
  const client = await open();
  const offset = await client.subscribe();
  const channel = await broker.channel();
  const headers = {
    n: 42,
    yes: true,
    'x-message-group': 'g',
    table: { a: 1 },
    empty: '',
    forged: 'a\x02TAGS\x01b',
    long: 'x'.repeat(40_000),
  };
  channel.publish('orders', 'paid', Buffer.from('x'), { headers, messageId: 'm1', timestamp: 5 });
  const [{ properties, sentAt }] = (await client.pull(offset)).messages;
  expect([properties, sentAt]).toEqual([
    { UNIQ_KEY: 'm1', TAGS: 'paid', n: '42', yes: 'true', __SHARDINGKEY: 'g', 'x-attempt': '1' },
    5000,
  ]);
});

test("a body that no frame can carry goes to the group's dead letters, and holds up nothing", async () => {
  const { open, broker, group } = await startRemoting();
  const client = await open();
  const offset = await client.subscribe();
  const channel = await broker.channel();
  for (const body of [Buffer.alloc(BODY_BYTES_MAX + 1), Buffer.from('small')]) channel.publish('orders', '', body);
  expect(bodiesOf((await client.pull(offset)).messages)).toEqual(['small']);
  await expect.poll(group).toMatchObject({ dead: 1, backlog: 1 });
});
