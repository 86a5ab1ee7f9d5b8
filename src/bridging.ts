/* The bridges that the settings ask for. Nothing is loaded for those that they do not. */
import { RABBITMQ } from './bridges/kinds.ts';
import { within } from './bridges/options.ts';
import type { FrontListener } from './bridges/rabbitmq/front/listener.ts';
import type { BridgeParts } from './bridges/sink.ts';
import type { Config } from './config/config.ts';
import { FrontDoor } from './core/bridging/front.ts';
import { Health } from './core/bridging/status.ts';
import { type Holders, OUTBOX_HOLDER, sourceHolder } from './core/engine/release-holds.ts';
import { laneFor } from './core/topology/lane.ts';

export interface Bridging {
  /** The caller makes it listen, and closes it. */
  readonly front: FrontListener | undefined;
  stop(): Promise<void>;
}

type Start = (parts: BridgeParts) => Bridging;

/** Throws a `SetupError` for a mistake in the settings. Nothing connects until `start` is called. */
export async function prepareBridges(config: Config): Promise<{ holders: Holders['list']; start: Start }> {
  const startFront = config.frontUpstream === undefined ? undefined : await prepareFront(config, config.frontUpstream);
  const general = config.sinks.length + config.sources.length > 0 ? await import('./bridges/bridges.ts') : undefined;
  const setups = await general?.planBridges(config);
  const holding = setups?.sources.filter(({ plan }) => plan.holdsRelease) ?? [];
  const holders = [
    ...(config.outbox === undefined ? [] : [{ name: OUTBOX_HOLDER }]),
    ...holding.map(({ name, vhost, to, plan }) => ({
      name: sourceHolder(name),
      lane: laneFor(vhost, '', to),
      patient:
        setups?.sinks.some((sink) => sink.vhost === vhost && sink.name === to && sink.plan.address === plan.address) ??
        false,
    })),
  ];
  const start: Start = (parts) => {
    const ofFront = startFront?.(parts);
    const stopOthers = setups && general?.startBridges(setups, parts);
    return { front: ofFront?.front, stop: async () => void (await Promise.all([ofFront?.stop(), stopOthers?.()])) };
  };
  return { holders, start };
}

async function prepareFront({ frontPort, frontTlsPort, handshakeTimeoutMs }: Config, text: string): Promise<Start> {
  const { keepFrontSinks } = await import('./bridges/front-sinks.ts');
  const { parseAddress } = await import('./bridges/rabbitmq/address.ts');
  const { releaseTo } = await import('./bridges/rabbitmq/index.ts');
  const { FrontListener } = await import('./bridges/rabbitmq/front/listener.ts');
  const url = new URL(text);
  const upstream = within('--front-upstream', () => parseAddress(url));
  return (parts) => {
    const { broker, clock, log } = parts;
    const kind = RABBITMQ.name;
    const stop = keepFrontSinks(kind, (vhost) => releaseTo(url, vhost), parts);
    if (frontPort === undefined && frontTlsPort === undefined) return { front: undefined, stop };
    const identity = { role: 'front', kind, name: 'front', vhost: undefined, address: upstream.shown } as const;
    const health = new Health(identity, clock, log);
    // It connects only for a client, so it counts as running until that fails.
    health.set('running');
    broker.health.add(health);
    const door = new FrontDoor(broker, log);
    return { front: new FrontListener({ ...parts, door, upstream, health, handshakeTimeoutMs }), stop };
  };
}
