import type { Engine } from '../core/engine/engine.ts';
import { FRONT_QUEUE } from '../core/message/labels.ts';
import type { SinkPlan } from './kind.ts';
import { type BridgeParts, Sink } from './sink.ts';

/** Keeps a sink for each vhost that has the front's queue, whichever node made it. Returns the function that stops them. */
export function keepFrontSinks(
  kind: string,
  planFor: (vhost: string) => SinkPlan,
  parts: BridgeParts,
): () => Promise<void> {
  const { broker } = parts;
  const sinks = new Map<string, Sink>();
  const watched = new WeakSet<Engine>();
  let stopped = false;

  const start = (vhost: string): void => {
    if (stopped || sinks.has(vhost) || !broker.hasVhost(vhost)) return;
    const sink = new Sink({ kind, name: FRONT_QUEUE, vhost, plan: planFor(vhost) }, parts);
    sinks.set(vhost, sink);
    // The vhost may have been made again while its sink was ending.
    void sink.ended.then(() => sinks.delete(vhost) && lookAround());
  };
  const lookAround = (): void => {
    for (const { engine } of broker.services) {
      for (const { name, queues } of engine.topology.vhosts.values()) if (queues.has(FRONT_QUEUE)) start(name);
      if (watched.has(engine)) continue;
      watched.add(engine);
      engine.onTopology.add((applied) => {
        for (const { definition, exists } of applied)
          if (exists && definition.kind === 'queue' && definition.name === FRONT_QUEUE) start(definition.vhost);
      });
    }
  };
  broker.onJoined.add(lookAround);
  lookAround();

  return async () => {
    stopped = true;
    broker.onJoined.delete(lookAround);
    await Promise.all(Array.from(sinks.values(), (sink) => sink.stop()));
  };
}
