import { onTestFinished, vi } from 'vitest';
import { Sink } from '../../src/bridges/sink.ts';
import { BACK_OFF_MS } from '../../src/bridges/waiting.ts';
import { deferred } from '../../src/core/deferred.ts';

export const until = (check) => vi.waitFor(check, { interval: 2, timeout: 5000 });

/** Skips the pauses between attempts. */
export const retrying = (broker, check) =>
  until(() => {
    broker.networkClock.advance(BACK_OFF_MS.max);
    return check();
  });

export const partsOf = (broker, server = broker.server) => ({
  broker: server.broker,
  clock: broker.networkClock,
  log: broker.log,
});

export const statusesOf = ({ broker }) => broker.bridges(broker.internalLogin('test'));

/** A kind of sink whose far side is the test. The real kinds are tested against their servers. */
export function farSide() {
  const far = {
    /** Every attempt, and what was confirmed. */
    offered: [],
    got: [],
    get bodies() {
      return far.got.map(({ message }) => String(message.body));
    },
    down: false,
    answer: (_body) => 'sent',
    cut: () => {},
    plan: {
      address: 'test://far',
      async open() {
        if (far.down) throw new Error('connection refused');
        const ended = deferred();
        far.cut = () => ended.resolve(new Error('the link is cut'));
        const send = async (batch) => {
          far.offered.push(...batch);
          const outcomes = await Promise.all(batch.map(({ message }) => far.answer(String(message.body))));
          far.got.push(...batch.filter((_, index) => outcomes[index] === 'sent'));
          return outcomes;
        };
        return { send, ended: ended.promise, close: async () => {} };
      },
    },
  };
  return far;
}

export function startSink(broker, far, server = broker.server) {
  const sink = new Sink({ kind: 'test', name: 'out', vhost: '/', plan: far.plan }, partsOf(broker, server));
  onTestFinished(() => sink.stop());
  return sink;
}
