/* From the settings to sinks and sources that run. */
import { SetupError } from '../core/errors.ts';
import { isReservedName } from '../core/topology/edit.ts';
import type { BridgeKind } from './kind.ts';
import { type KnownKind, kindOf } from './kinds.ts';
import { type BridgeSettings, Options, SECRET_OPTIONS, within } from './options.ts';
import { type BridgeParts, Sink, type SinkSetup } from './sink.ts';
import { Source, type SourceSetup } from './source.ts';

export interface Setups {
  readonly sinks: readonly SinkSetup[];
  readonly sources: readonly SourceSetup[];
}

/** Throws a `SetupError` for a mistake in any of them, and connects to nothing. */
export async function planBridges(settings: Record<keyof Setups, readonly BridgeSettings[]>): Promise<Setups> {
  const sinks = settings.sinks.map((sink) =>
    planOne('sink', sink, (kind, url, options) => {
      checkQueueName(sink.name);
      return { plan: kind.sink(url, options) };
    }),
  );
  const sources = settings.sources.map((source) =>
    planOne('source', source, (kind, url, options) => {
      const to = options.name('to');
      if (!to) throw new SetupError('to: is missing; name the sink or the queue that its messages are for');
      within('to', () => checkQueueName(to));
      return { to, plan: kind.source(url, options) };
    }),
  );
  const planned = await Promise.all([Promise.all(sinks), Promise.all(sources)]);
  const withCheck = (source: SourceSetup): SourceSetup => {
    const sink = planned[0].find(({ vhost, name }) => vhost === source.vhost && name === source.to);
    return { ...source, checkTarget: sink?.plan.checkTarget };
  };
  return { sinks: planned[0], sources: planned[1].map(withCheck) };
}

/** Returns the function that stops them. */
export function startBridges({ sinks, sources }: Setups, parts: BridgeParts): () => Promise<void> {
  const running = [
    ...sinks.map((sink) => new Sink(sink, parts)),
    ...sources.map((source) => new Source(source, parts)),
  ];
  return async () => {
    await Promise.all(running.map((bridge) => bridge.stop()));
  };
}

async function planOne<Own>(
  role: string,
  { name, url: text, options: values }: BridgeSettings,
  plan: (kind: BridgeKind, url: URL, options: Options) => Own,
): Promise<Own & { kind: string; name: string; vhost: string }> {
  const url = new URL(text);
  const known = kindOf(url) as KnownKind;
  const { kind } = await known.load();
  return within(`${role} ${JSON.stringify(name)}`, () => {
    const options = new Options(values, ['url', ...SECRET_OPTIONS]);
    const vhost = options.name('vhost') || '/';
    const own = plan(kind, url, options);
    options.refuseUnread();
    return { kind: known.name, name, vhost, ...own };
  });
}

function checkQueueName(name: string): void {
  if (isReservedName(name)) throw new SetupError('names that start with amq. or tarry. are reserved; choose another');
}
