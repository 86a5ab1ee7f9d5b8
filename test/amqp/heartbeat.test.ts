import { expect, test } from 'vitest';
import { DAY, SECOND } from '../support/broker.ts';
import { HEARTBEAT, message, method } from '../support/raw-client.ts';
import { eventually, startScene } from './scene.ts';

test('heartbeats both ways keep an idle connection open', async () => {
  const scene = await startScene();
  const client = await scene.open({ tune: { heartbeat: 10 } });
  for (let beat = 0; beat < 10; beat++) {
    scene.broker.networkClock.advance(10 * SECOND);
    await client.expect('heartbeat');
    client.write(HEARTBEAT);
    await eventually(() => scene.socketOf(client).bytesRead).toBe(client.socket.bytesWritten);
  }
  expect(scene.warnings()).toEqual([]);
});

test('a client is dropped after two silent intervals, and its messages go back', async () => {
  const scene = await startScene();
  const client = await scene.open({ tune: { heartbeat: 10 } });
  client.write(message(1, 'q', 'a'), method(1, 'basic.get', { queue: 'q' }));
  await client.expect('basic.get-ok');
  scene.broker.networkClock.advance(20 * SECOND);
  expect(scene.warnings()).toEqual([]);
  scene.broker.networkClock.advance(5 * SECOND);
  await client.closed;
  expect(scene.warnings()).toEqual(['connection closed: no heartbeat for 20 s']);
  await eventually(scene.depth).toBe(1);
});

test('with heartbeats off, none is sent or expected', async () => {
  const scene = await startScene();
  const client = await scene.open({ tune: { heartbeat: 0 } });
  scene.broker.networkClock.advance(DAY);
  client.write(method(1, 'basic.qos'));
  expect(await client.next()).toEqual({ channel: 1, name: 'basic.qos-ok' });
});
