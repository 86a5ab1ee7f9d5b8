import type { Counts } from '../../store/store.ts';
import type { Rights } from '../access/rights.ts';
import { DELAYED_EXCHANGES } from '../bridging/delayed-exchanges.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import type { Services } from '../services.ts';
import type { Caller } from '../topology/edit.ts';
import { laneOf, lanePrefixOf } from '../topology/lane.ts';
import type { Topology, Vhost } from '../topology/topology.ts';
import { advice } from './advice.ts';
import { examine } from './examine.ts';
import { NO_VHOST, sightingsIn } from './sightings.ts';
import { losesWhatExpires } from './traffic.ts';
import { type Advisory, identityOfAdvisory, type Subject } from './types.ts';

const ADVISORIES_MAX = 1000;

/** Names the classic mistakes in one vhost, as far as the caller may see their subjects. */
export class Doctor {
  readonly #services: Services;
  readonly #caller: Caller;

  constructor(services: Services, caller: Caller) {
    this.#services = services;
    this.#caller = caller;
  }

  /** In the order of their codes, and then of their subjects. */
  async advisories(): Promise<Advisory[]> {
    const { engine, store } = this.#services;
    const { vhost: name, rights } = this.#caller;
    // A command comes behind the sightings that this node has yet to write, and sees other nodes' declarations.
    const vhost = await engine.command(({ topology }) => topology.vhost(name));
    const seen = [
      ...(await sightingsIn(store, NO_VHOST, ADVISORIES_MAX)),
      ...(await sightingsIn(store, name, ADVISORIES_MAX)),
    ].filter((advisory) => mayBeTold(rights, advisory.subject) && stillApplies(engine.topology, vhost, advisory));
    const standing = [
      ...(await examine(vhost, (subject) => rights.maySee(subject))),
      ...missingQueues(vhost, await store.counts()).filter(({ subject }) => mayBeTold(rights, subject)),
    ];
    // What the topology shows says more than a sighting of the same, and so replaces it.
    return [...new Map([...seen, ...standing].map((advisory) => [identityOfAdvisory(advisory), advisory]))]
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .slice(0, ADVISORIES_MAX)
      .map(([, advisory]) => advisory);
  }
}

function missingQueues({ name: vhost, queues }: Vhost, { lanes }: Counts): Advisory[] {
  // The lanes of the front are named after queues of its RabbitMQ.
  if (queues.has(FRONT_QUEUE)) return [];
  const prefix = lanePrefixOf(vhost);
  return [...lanes.keys()]
    .flatMap((id) => (id.startsWith(prefix) ? laneOf(id) : []))
    .filter(({ kind, name }) => kind === 'queue' && !queues.has(name))
    .map(({ name }) => advice.queueMissing(name));
}

function mayBeTold(rights: Rights, { kind, name }: Subject): boolean {
  if (kind === 'queue' || kind === 'exchange') return rights.maySee({ kind, name });
  return rights.hasRole('monitoring') || (kind === 'user' && name === rights.user);
}

/** A sighting goes early when its subject is deleted, or when the topology shows that it has been mended. */
function stillApplies({ registry }: Topology, vhost: Vhost, { code, subject: { kind, name } }: Advisory): boolean {
  if (code === 'delay-bypassed') return registry.inVhost(DELAYED_EXCHANGES, vhost.name).has(name);
  if (kind === 'exchange') return vhost.exchanges.get(name)?.rules.delayed === false;
  if (kind !== 'queue') return true;
  const queue = vhost.queues.get(name);
  return queue !== undefined && (code !== 'ttl-without-dead-letter' || losesWhatExpires(queue));
}
