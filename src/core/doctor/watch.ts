/* Looks out for mistakes on one node: it records those in its traffic, and logs each advisory once while it lasts. */
import type { Cancel } from '../clock.ts';
import type { Engine } from '../engine/engine.ts';
import { messageOf } from '../errors.ts';
import type { Log } from '../log.ts';
import type { Services } from '../services.ts';
import { SECOND_MS } from '../time/units.ts';
import type { Applied } from '../topology/topology.ts';
import { examine } from './examine.ts';
import { REFRESH_MS, recordSighting, SIGHTING_LIFE_MS, sightingMemoOf, tell } from './sightings.ts';
import { inspect, type Sighted } from './traffic.ts';
import { type Advisory, identityOfAdvisory } from './types.ts';

export const ROUND_MS = 5 * SECOND_MS;
const LINES_PER_ROUND_MAX = 20;
const SIGHTINGS_MAX = 1000;

export function watchForMistakes({ engine }: Pick<Services, 'engine'>, log: Log): void {
  const sightings = new Sightings(engine);
  const rounds = new Rounds(engine, log, sightings);
  engine.onTopology.add((applied) => rounds.notice(applied));
  engine.onStop.add(() => rounds.stop());
  engine.onStep.add((report) => {
    const sighted: Sighted = (vhost, advisory) => {
      const isNew = sightings.add(vhost, advisory, Math.floor(report.decidedAt));
      if (isNew && !rounds.hasLogged(vhost, advisory)) tell(log, vhost, advisory);
    };
    inspect(report, { id: engine.node, now: engine.clock.now() }, sighted);
  });
}

class Sightings {
  readonly #engine: Engine;
  /** When each was last recorded, oldest first. */
  readonly #recorded = new Map<string, number>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  has(vhost: string, advisory: Advisory): boolean {
    return this.#recorded.has(sightingMemoOf(vhost, advisory));
  }

  /** Says whether it is new. */
  add(vhost: string, advisory: Advisory, now: number): boolean {
    for (const [name, at] of this.#recorded) {
      if (at + SIGHTING_LIFE_MS > now) break;
      this.#recorded.delete(name);
    }
    const name = sightingMemoOf(vhost, advisory);
    const before = this.#recorded.get(name);
    if (before === undefined ? this.#recorded.size >= SIGHTINGS_MAX : now < before + REFRESH_MS) return false;
    this.#recorded.delete(name);
    this.#recorded.set(name, now);
    // It fails only with the engine, which is reported elsewhere.
    this.#engine.operate(recordSighting(vhost, advisory, now)).catch(() => {});
    return before === undefined;
  }
}

/**
 * A declaration only marks its vhost, which is examined a little later. An application declares one thing at a time, and
 * is wrong until it has finished, so only what two rounds in a row have found is logged.
 */
class Rounds {
  readonly #engine: Engine;
  readonly #log: Log;
  readonly #sightings: Sightings;
  readonly #changed = new Set<string>();
  /** By vhost, what its last round found. Each says whether it has been logged. */
  readonly #found = new Map<string, Map<string, boolean>>();
  /** Set from when a round is planned until it has ended. */
  #cancel: Cancel | undefined;
  #stopped = false;

  constructor(engine: Engine, log: Log, sightings: Sightings) {
    this.#engine = engine;
    this.#log = log;
    this.#sightings = sightings;
  }

  hasLogged(vhost: string, advisory: Advisory): boolean {
    return this.#found.get(vhost)?.get(identityOfAdvisory(advisory)) === true;
  }

  notice(applied: readonly Applied[]): void {
    const { queues } = this.#engine.topology;
    for (const { definition } of applied) {
      if (definition.kind !== 'consumer') this.#changed.add(definition.vhost);
      else {
        const queue = queues.get(definition.queue);
        if (queue && Number.isFinite(queue.rules.ttlMs)) this.#changed.add(queue.vhost.name);
      }
    }
    this.#plan();
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  #plan(): void {
    if (this.#cancel || this.#stopped || this.#changed.size === 0) return;
    this.#cancel = this.#engine.clock.after(ROUND_MS, () => {
      void this.#runOnce()
        .catch((error) => this.#log.error({}, `cannot look for mistakes: ${messageOf(error)}`))
        .then(() => {
          this.#cancel = undefined;
          this.#plan();
        });
    });
  }

  async #runOnce(): Promise<void> {
    const names = [...this.#changed];
    this.#changed.clear();
    for (const name of names) {
      const vhost = this.#engine.topology.vhosts.get(name);
      const advisories = vhost ? await examine(vhost, () => !this.#stopped) : [];
      const before = this.#found.get(name);
      const found = new Map<string, boolean>();
      const confirmed: Advisory[] = [];
      for (const advisory of advisories) {
        const identity = identityOfAdvisory(advisory);
        const logged = before?.get(identity);
        found.set(identity, logged !== undefined);
        if (logged === undefined) this.#changed.add(name);
        else if (!logged && !this.#sightings.has(name, advisory)) confirmed.push(advisory);
      }
      if (found.size > 0) this.#found.set(name, found);
      else this.#found.delete(name);

      for (const advisory of confirmed.slice(0, LINES_PER_ROUND_MAX)) tell(this.#log, name, advisory);
      const count = confirmed.length - LINES_PER_ROUND_MAX;
      if (count > 0) this.#log.warn({ vhost: name, count }, 'there are more advisories: `tarry doctor` lists them');
    }
  }
}
