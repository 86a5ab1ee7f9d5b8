import { expect, test } from 'vitest';
import { PROTOCOL_HEADER } from '../../src/amqp/codec/frames.ts';
import { CLOSE_TIMEOUT_MS } from '../../src/amqp/limits.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { HEARTBEAT, message, method } from '../support/raw-client.ts';
import { eventually, startScene } from './scene.ts';

const startOk = (fields) => method(0, 'connection.start-ok', fields);
const tuneOk = (fields) => method(0, 'connection.tune-ok', fields);
const plain = (text) => ({ response: Buffer.from(text) });
const amqplain = (password) => ({
  mechanism: 'AMQPLAIN',
  response: Table.of({ LOGIN: field.text('guest'), PASSWORD: field.text(password) }).bytes,
});

test.for(['GET / HTTP/1.1\r\n\r\n', 'AMQP\x00\x01\x00\x00', 'AMQP\x01\x01\x08\x00', '\x16'])(
  'the protocol header %j is answered with the right one',
  async (text) => {
    const { socket, closed } = await (await startScene()).connect();
    const chunks = [];
    socket.removeAllListeners('data').on('data', (chunk) => chunks.push(chunk));
    socket.write(text, 'latin1');
    await closed;
    expect(Buffer.concat(chunks)).toEqual(PROTOCOL_HEADER);
  },
);

test('a handshake may come one byte at a time', async () => {
  const scene = await startScene();
  const client = await scene.connect();
  const bytes = Buffer.concat([PROTOCOL_HEADER, startOk(), tuneOk(), method(0, 'connection.open')]);
  for (const [at, byte] of bytes.entries()) {
    client.write(Buffer.of(byte));
    await eventually(() => scene.socketOf(client)?.bytesRead).toBe(at + 1);
  }
  await client.expect('connection.start', { versionMajor: 0, versionMinor: 9 });
  await client.expect('connection.tune', { channelMax: 2047, frameMax: 131_072, heartbeat: 60 });
  await client.expect('connection.open-ok');
});

test.for([
  ['PLAIN', {}],
  ['PLAIN with an authorisation identity', plain('guest\0guest\0guest')],
  ['AMQPLAIN', amqplain('guest')],
  ['ANONYMOUS', { mechanism: 'ANONYMOUS', ...plain('') }],
])('%s logs in', async ([, start]) => {
  const client = await (await startScene()).open({ start });
  expect(await client.call(1, 'queue.declare', { queue: 'q', passive: true })).toMatchObject({ queue: 'q' });
});

// biome-ignore format: one case to a line
test.for([
  ['a wrong PLAIN password', [startOk(plain('\0guest\0secret'))], 403, /wrong user name or password/],
  ['a wrong AMQPLAIN password', [startOk(amqplain('secret'))], 403, /wrong user name or password/],
  ['an empty PLAIN response', [startOk(plain(''))], 403, /wrong user name or password/],
  ['an AMQPLAIN response that is no table', [startOk({ mechanism: 'AMQPLAIN' })], 501, /unknown type/],
  ['an unknown mechanism', [startOk({ mechanism: 'GSSAPI' })], 503, /unknown login mechanism 'GSSAPI'/],
  ['EXTERNAL with no certificate', [startOk({ mechanism: 'EXTERNAL' })], 403, /needs TLS, and a client certificate/],
  ['an unknown vhost', [startOk(), tuneOk(), method(0, 'connection.open', { vhost: '/x' })], 530, /vhost '\/x' not found/],
  ['too small a frame_max', [startOk(), tuneOk({ frameMax: 4095 })], 530, /from 4096 to 131072, not 4095/],
  ['too large a frame_max', [startOk(), tuneOk({ frameMax: 131_073 })], 530, /not 131073/],
  ['too large a channel_max', [startOk(), tuneOk({ channelMax: 2048 })], 530, /at most 2047, not 2048/],
  ['open before login', [method(0, 'connection.open')], 503, /expected connection.start-ok, got connection.open/],
  ['a channel before login', [method(1, 'channel.open')], 504, /before the connection was open/],
  ['a large frame before login', [startOk(plain('x'.repeat(8192)))], 501, /larger than frame_max, 8192/],
])('%s is refused', async ([, frames, code, text]) => {
  const scene = await startScene();
  const client = await scene.connect();
  await client.greet();
  client.write(...frames);
  expect(await client.until('connection.close')).toMatchObject({ replyCode: code, replyText: expect.stringMatching(text) });
  client.write(method(0, 'connection.close-ok'));
  expect(await client.rest()).toEqual([]);
  expect(scene.warnings()).toEqual([expect.stringMatching(text)]);
  expect(JSON.stringify(scene.broker.log.lines)).not.toContain('secret');
});

test('a refused client gets no second try, and is dropped if it does not answer', async () => {
  const scene = await startScene();
  const client = await scene.connect();
  await client.greet();
  client.write(startOk(plain('\0guest\0x')), startOk(), tuneOk(), method(0, 'connection.open'));
  await client.expect('connection.close', { replyCode: 403 });
  scene.broker.networkClock.advance(CLOSE_TIMEOUT_MS);
  expect(await client.rest()).toEqual([]);
});

test('the limits that the client chose hold in both directions', async () => {
  const client = await (await startScene()).open({ tune: { frameMax: 4096, channelMax: 1 } });
  client.write(message(1, 'q', Buffer.alloc(4096)), method(1, 'basic.get', { queue: 'q' }));
  await client.expect('basic.get-ok', { frameBytes: [4096, 16] });
  client.write(method(2, 'channel.open'));
  await client.expect('connection.close', { replyCode: 530 });
});

test("a limit of 0 means the broker's own", async () => {
  const client = await (await startScene()).open({ tune: { frameMax: 0, channelMax: 0 } });
  await client.call(2047, 'channel.open');
  client.write(message(1, 'q', Buffer.alloc(131_065)), method(1, 'basic.get', { queue: 'q' }));
  await client.expect('basic.get-ok', { frameBytes: [131_072, 9] });
});

test.for([
  ['nothing', []],
  ['half a header', [PROTOCOL_HEADER.subarray(0, 4)]],
  ['only heartbeats', [PROTOCOL_HEADER, HEARTBEAT]],
  ['all but connection.open', [PROTOCOL_HEADER, startOk(), tuneOk()]],
])('a client that sends %s is dropped at the handshake deadline', async ([, frames]) => {
  const scene = await startScene({ handshakeTimeoutMs: 5000 });
  const client = await scene.connect();
  client.write(...frames);
  await eventually(() => scene.socketOf(client)?.bytesRead).toBe(Buffer.concat(frames).length);
  scene.broker.networkClock.advance(4999);
  expect(scene.warnings()).toEqual([]);
  scene.broker.networkClock.advance(1);
  await client.closed;
  expect(scene.warnings()).toEqual(['connection closed: no login within 5000 ms']);
});
