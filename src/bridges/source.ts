import { noVhost } from '../core/access/login.ts';
import { NOTHING } from '../core/access/permission.ts';
import { type Grants, Rights } from '../core/access/rights.ts';
import { Health } from '../core/bridging/status.ts';
import { Control } from '../core/control/control.ts';
import type { SourceBatch, SourceOutcome } from '../core/control/source.ts';
import { raiseAdvisory } from '../core/doctor/sightings.ts';
import { sourceHolder } from '../core/engine/release-holds.ts';
import { Unavailable } from '../core/errors.ts';
import type { SinkPlan, SourcePlan } from './kind.ts';
import type { BridgeParts } from './sink.ts';
import { BackOff, follow, waitFor } from './waiting.ts';

/** A hold must not lapse, nor go on for long, only because its source is between two attempts. */
const HOLDER_PAUSE_MS_MAX = 1000;

export interface SourceSetup {
  readonly kind: string;
  readonly name: string;
  readonly vhost: string;
  readonly to: string;
  readonly checkTarget?: SinkPlan['checkTarget'];
  readonly plan: SourcePlan;
}

/** Runs a kind's reader, again and again if it fails. */
export class Source {
  readonly #setup: SourceSetup;
  readonly #parts: BridgeParts;
  readonly #health: Health;
  readonly #backOff: BackOff;
  readonly #rights: Rights;
  readonly #stop = new AbortController();
  readonly #ended: Promise<void>;

  constructor(setup: SourceSetup, parts: BridgeParts) {
    const { kind, name, vhost, to, plan } = setup;
    const { broker, clock, log } = parts;
    this.#setup = setup;
    this.#parts = parts;
    this.#health = new Health({ role: 'source', kind, name, vhost, address: plan.address }, clock, log);
    this.#backOff = new BackOff(clock, plan.holdsRelease ? HOLDER_PAUSE_MS_MAX : undefined);
    // Whoever can write to the far side must not replace or cancel what is meant for any other destination.
    const grants: Grants = {
      recentSteps: 0,
      permission: NOTHING,
      matches: (right, resource) => right === 'write' && resource === to,
      hasRole: () => false,
    };
    this.#rights = new Rights(`source ${name}`, vhost, grants);
    broker.health.add(this.#health);
    this.#ended = this.#run().finally(() => broker.health.delete(this.#health));
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.#ended;
  }

  async #run(): Promise<void> {
    const { name, vhost, to, checkTarget, plan } = this.#setup;
    const { broker, clock } = this.#parts;
    const stop = this.#stop.signal;
    while (!stop.aborted) {
      const run = new AbortController();
      const { signal } = run;
      const unfollow = follow(stop, run);
      try {
        this.#requireVhost();
        await plan.run({
          ...{ clock, health: this.#health, signal, name, to, checkTarget },
          take: ({ stream, ...batch }) => this.#take({ ...batch, source: this.#streamName(stream) }, signal),
          position: async (stream) => this.#control().sourcePosition(this.#streamName(stream)),
          hold: () => broker.servicesOf(vhost).engine.releaseHolds.of(sourceHolder(name)),
          advise: (advisory) => raiseAdvisory(broker, this.#health.log, vhost, advisory),
          onNodesChanged: (listener) => {
            const { onNodesChanged } = broker.servicesOf(vhost).engine;
            onNodesChanged.add(listener);
            signal.addEventListener('abort', () => onNodesChanged.delete(listener));
          },
        });
      } catch (error) {
        if (!stop.aborted) this.#health.failed(error);
      }
      unfollow();
      run.abort();
      await this.#backOff.pause(stop);
    }
  }

  async #take(batch: SourceBatch, signal: AbortSignal): Promise<SourceOutcome> {
    const { gate } = this.#parts.broker.servicesOf(this.#setup.vhost).engine;
    while (!gate.open) {
      if (signal.aborted) throw new Unavailable('the source is stopping');
      await waitFor(signal, (done) => {
        gate.wait(done);
        return () => gate.stopWaiting(done);
      });
    }
    const outcome = await this.#control().take(batch);
    this.#backOff.reset();
    this.#health.took(batch, outcome);
    return outcome;
  }

  #control(): Control {
    const { vhost } = this.#setup;
    this.#requireVhost();
    const services = this.#parts.broker.servicesOf(vhost);
    return new Control(services, { vhost, owner: { node: services.store.node, session: 0 }, rights: this.#rights });
  }

  #requireVhost(): void {
    if (!this.#parts.broker.hasVhost(this.#setup.vhost)) throw noVhost(this.#setup.vhost);
  }

  #streamName(stream = ''): string {
    return JSON.stringify([this.#setup.name, stream]);
  }
}
