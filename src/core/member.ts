import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../store/store.ts';
import { Jobs } from './control/jobs.ts';
import { Engine, type EngineOptions } from './engine/engine.ts';
import { Fenced, messageOf } from './errors.ts';
import { refuseIfMarked } from './migration-marks.ts';
import type { Services } from './services.ts';
import type { Edit } from './topology/edit.ts';
import { clearAfterEndedNodes, clearAtStart } from './topology/ended-nodes.ts';

const REJOIN_MS = 1000;

export interface MemberOptions extends Omit<EngineOptions, 'store'> {
  open(stopping: AbortSignal): Promise<Store>;
  /** At each join, before the engine starts. */
  joining(services: Services): void;
  /** Part of the engine's first step, which comes before any release. */
  begin(edit: Edit): void;
  joined(services: Services): void;
  /** The sessions that were open have lost their leases and consumers, and their clients must be told. */
  fenced(reason: Error): void;
  failed(error: Error): void;
}

/** This process's part in one store. If the other nodes give it up for dead, it joins again as a new node. */
export class Member {
  /** Undefined while it is joining again. */
  services: Services | undefined;
  readonly #options: MemberOptions;
  /** The latest, which may be one that is still being joined. */
  #store: Store | undefined;
  #rejoining: Promise<void> | undefined;
  readonly #stopping = new AbortController();

  constructor(options: MemberOptions) {
    this.#options = options;
  }

  get #leaving(): boolean {
    return this.#stopping.signal.aborted;
  }

  async join(): Promise<void> {
    const store = await this.#options.open(this.#stopping.signal);
    this.#store = store;
    if (this.#leaving) store.hurry();
    await refuseIfMarked(store);
    const engine = new Engine({ ...this.#options, store });
    const services = { engine, store, jobs: new Jobs(engine, store, this.#options.log) };
    engine.onStalledJob = (job) => services.jobs.resume(job);
    engine.onNodesChanged.add(() => void takeOver(services).catch(() => {}));
    try {
      this.#options.joining(services);
      const cleared = engine.command((edit) => {
        clearAtStart(edit);
        this.#options.begin(edit);
      });
      engine.start();
      await cleared;
      await takeOver(services);
    } catch (error) {
      await leave(services);
      throw error;
    }
    this.services = services;
    this.#options.joined(services);
    void engine.failed.then((error) => {
      if (this.#leaving) return;
      if (error instanceof Fenced) this.#rejoining = this.#rejoin(services, error).catch(this.#options.failed);
      else this.#options.failed(error);
    });
  }

  prepareToStop(): void {
    this.#stopping.abort();
    if (this.services) this.services.engine.leaving = true;
    this.#store?.hurry();
  }

  async idle(): Promise<void> {
    if (!this.services) return;
    const { engine, jobs } = this.services;
    do await jobs.idle().then(() => engine.idle());
    while (jobs.busy);
  }

  async stop(): Promise<void> {
    this.prepareToStop();
    await this.#rejoining;
    if (this.services) await leave(this.services);
  }

  async #rejoin(before: Services, reason: Error): Promise<void> {
    const { log, fenced } = this.#options;
    log.warn({}, `closing connections and joining again: ${reason.message}`);
    this.services = undefined;
    fenced(reason);
    await leave(before);
    for (let logged = ''; !this.#leaving; ) {
      try {
        return await this.join();
      } catch (error) {
        if (this.#leaving) return;
        const why = messageOf(error);
        if (why !== logged) log.warn({}, `cannot join yet: ${why}`);
        logged = why;
        await sleep(REJOIN_MS);
      }
    }
  }
}

/** Deliveries that were out with a node that has ended go back to their places before any consumer takes its turn. */
async function takeOver({ engine, store }: Services): Promise<void> {
  while ((await store.counts()).abandoned > 0) await engine.sync();
  await engine.command(clearAfterEndedNodes);
}

async function leave({ engine, store, jobs }: Services): Promise<void> {
  store.hurry();
  await engine.stop();
  await jobs.idle();
  await store.close();
}
