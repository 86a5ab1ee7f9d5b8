import { expect, test } from 'vitest';
import { mayBeWork, targetsIn } from '../../console/src/pages/parked/working.ts';
import { deadTo, declared } from './declared.ts';

const TTL = { 'x-message-ttl': 1000 };

test('takes an idle queue for a working one if only delays feed it', async () => {
  const { topology } = await declared({
    exchanges: { keyed: { type: 'direct' }, shared: { type: 'fanout' } },
    queues: {
      'wait.1': { ...TTL, ...deadTo('', 'by-name') },
      'wait.2': { ...TTL, ...deadTo('keyed', 'later') },
      'wait.3': { ...TTL, ...deadTo('shared') },
      'work.1': deadTo('keyed', 'failed'),
      'work.2': deadTo('shared'),
      'work.3': { ...TTL, 'x-retry-delays': '1s', ...deadTo('', 'retried-out') },
      ...Object.fromEntries(['by-name', 'by-key', 'failed', 'mixed', 'retried-out'].map((name) => [name, {}])),
    },
    bindings: [
      ['keyed', { queue: 'by-key', routingKey: 'later' }],
      ['keyed', { queue: 'failed', routingKey: 'failed' }],
      ['shared', { queue: 'mixed' }],
    ],
  });
  expect(Object.fromEntries(targetsIn(topology).map(({ name, isWorking }) => [name, isWorking]))).toEqual({
    'by-key': true,
    'by-name': true,
    failed: false,
    mixed: false,
    'retried-out': false,
  });

  const isWork = (reason, queue) => mayBeWork({ death: reason && { reason, queue } }, topology);
  expect([isWork(undefined), isWork('expired', 'wait.3'), isWork('expired', 'hidden')]).toEqual([true, true, true]);
  expect([isWork('rejected', 'work.2'), isWork('expired', 'work.3')]).toEqual([false, false]);
});
