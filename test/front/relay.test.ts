import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PROTOCOL_HEADER } from '../../src/amqp/codec/frames.ts';
import { Relay } from '../../src/bridges/rabbitmq/front/relay.ts';
import { deferred } from '../../src/core/deferred.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { body, HEARTBEAT, repeat } from '../support/raw-client.ts';

const STREAM = repeat(200, (index) => body(1, Buffer.alloc(50_000, index)));

/** A socket whose peer reads nothing until `catchUp`. */
function slowSocket() {
  let stuck = () => {};
  let reads = false;
  const received = [];
  const write = (chunk, _, done) => {
    received.push(chunk);
    if (reads) done();
    else stuck = done;
  };
  const catchUp = () => {
    reads = true;
    stuck();
  };
  return Object.assign(new Duplex({ read() {}, write }), { received, catchUp });
}

function startRelay({ asking = false } = {}) {
  const sockets = { client: slowSocket(), upstream: slowSocket() };
  const relay = new Relay(sockets.client, sockets.upstream, {
    greeted: () => {},
    broken: (error) => expect.fail(error),
    fromClient: (frame) => relay.toUpstream.pass(frame),
    fromUpstream: (frame) => relay.toClient.pass(frame),
    isAsking: () => asking,
  });
  sockets.client.push(PROTOCOL_HEADER);
  return { relay, ...sockets };
}

async function pour(socket) {
  for (let at = 0; at < STREAM.length; at += 65_536) {
    socket.push(STREAM.subarray(at, at + 65_536));
    await nextTurn();
  }
}

test.each([
  ['client', 'upstream'],
  ['upstream', 'client'],
])('the %s is not read while the %s is behind, and then every byte follows', async (from, to) => {
  const sockets = startRelay();
  await pour(sockets[from]);
  expect(sockets[from].isPaused()).toBe(true);
  expect(sockets[to].writableLength).toBeLessThan(3 << 20);
  sockets[to].catchUp();
  await expect.poll(() => Buffer.concat(sockets[to].received).equals(STREAM)).toBe(true);
});

test('RabbitMQ is read further while the front waits for its answer', async () => {
  const { client, upstream } = startRelay({ asking: true });
  await pour(upstream);
  expect(client.writableLength).toBe(STREAM.length);
});

test("the front sends heartbeats in the client's place only while it keeps the client waiting", async () => {
  const { relay, client, upstream } = startRelay();
  const clock = new ManualClock(0);
  upstream.catchUp();
  relay.standInForHeartbeats(clock, 10);
  const heardAfterTick = async () => {
    await nextTurn();
    clock.advance(5000);
    await nextTurn();
    return upstream.received.splice(0);
  };
  expect(await heardAfterTick()).toEqual([]);
  void relay.intake.during(deferred().promise);
  client.push(body(1, 'waits'));
  expect(await heardAfterTick()).toEqual([HEARTBEAT]);
});
