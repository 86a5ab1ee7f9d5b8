import { Connection } from '../client/connection.ts';
import type { Context } from '../measure.ts';
import { memoryOf } from '../process-usage.ts';
import { type Target, withBroker } from '../servers/broker.ts';
import { findRabbitMq } from '../servers/rabbitmq.ts';
import { countPending, type Subject, withRoute, withTrial } from '../trial.ts';
import type { Contender, Entrant } from './contender.ts';

export const tarry: Entrant = {
  enter: (context, use) => enter({ kind: 'tarry', method: 'header' }, context, use),
};

export const rabbitMq: Entrant = {
  find: ({ settings }) => findRabbitMq(settings.rabbitmq),
  enter: (context, use) => enter({ kind: 'rabbitmq', command: context.settings.rabbitmq, method: 'ttl' }, context, use),
};

export const running: Entrant = {
  find({ settings: { url, pid } }) {
    if (!url) throw new Error('give --url and --pid of a running RabbitMQ that has the delayed-message plugin');
    if (pid !== undefined) memoryOf(pid);
  },
  enter(context, use) {
    const { url = '', pid, method } = context.settings;
    return enter({ kind: 'url', url, pid, method }, context, use);
  },
};

function enter(target: Target, context: Context, use: (contender: Contender) => Promise<void>): Promise<void> {
  const { settings, signal, note } = context;
  const { kind, method } = target;
  return withBroker(target, signal, async (first, server) => {
    // A restart changes the address.
    const subject = (): Subject => ({
      ...(server?.address ?? first),
      method,
      bodyBytes: settings.bodyBytes,
      unconfirmedMax: settings.unconfirmed,
      patienceMs: settings.patience * 1000,
      signal,
      note,
    });
    const product = await Connection.with(subject(), async (connection) => connection.server);
    await withRoute(subject, (route) =>
      use({
        name: `${product} (${method})`,
        syncs: kind === 'url' ? (method === 'x-delay' && product.startsWith('RabbitMQ') ? false : undefined) : true,
        can: { keyed: method === 'header', undelayed: true },
        server,
        directory: server?.directory,
        signal,
        note,
        pids: () => ({ server: subject().pid }),
        // A TTL runs out only at the head of its queue, so nothing would get past the backlog there.
        withTrial: (plan, run) =>
          withTrial(subject(), method === 'ttl' && !plan.stays ? plan : { ...plan, route }, run),
        countPending: () => countPending(subject(), route),
      }),
    );
  });
}
