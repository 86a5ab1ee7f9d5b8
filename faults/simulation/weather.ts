/* The faults. Each storm draws its own few sorts, since a bug often needs one sort to be absent. */
import { HOUR_MS } from '../../src/core/time/units.ts';
import type { Client } from './network.ts';
import type { Node } from './node.ts';
import type { Stage } from './stage.ts';

/** Longer than the other nodes wait before they give one up. */
const LASTS_MS_MAX = 15_000;
/** Besides a reset, these are aimed at commits too. */
const AT_COMMIT = ['freezes', 'partitions', 'links half open', 'clock steps'];

export class Weather {
  readonly counts: Record<string, number> = {};
  readonly #stage: Stage;
  #sorts: string[] = [];

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  begin(): void {
    const { random, network } = this.#stage;
    this.#sorts = Object.keys(this.#faults).filter(() => random.chance(0.5));
    network.jitter = random.pick([0, 0, 0.001, 0.01, 0.05]);
    const atCommit = random.pick([0, 0.002, 0.01]);
    network.onCommitting = (client) => random.chance(atCommit) && this.#breakCommit(client);
  }

  strike(): void {
    const { random, nodes } = this.#stage;
    const sort = random.pick(this.#sorts);
    if (sort !== undefined) this.#inflict(sort, random.pick(nodes));
  }

  /** Resolves when the last fault is over. */
  async end(): Promise<void> {
    const { network, world, wall } = this.#stage;
    network.jitter = 0;
    network.onCommitting = () => {};
    await world.sleep(LASTS_MS_MAX);
    wall.catchUp();
  }

  #inflict(sort: string, node: Node): void {
    if (node.dead) return;
    const { random } = this.#stage;
    const lastsMs = random.chance(0.5) ? this.#stage.anyScale(LASTS_MS_MAX) : random.below(LASTS_MS_MAX);
    this.#count(sort, `${node.name} ${lastsMs}`);
    this.#faults[sort]?.(node, lastsMs);
  }

  #count(sort: string, detail: string): void {
    this.counts[sort] = (this.counts[sort] ?? 0) + 1;
    this.#stage.trace(`FAULT ${sort}: ${detail}`);
  }

  #breakCommit(client: Client): void {
    const node = client.actor as Node;
    if (this.#stage.random.chance(0.2)) return this.#inflict(this.#stage.random.pick(AT_COMMIT), node);
    this.#count('commits in doubt', node.name);
    if (this.#stage.random.chance(0.2)) node.kill();
    client.reset();
  }

  readonly #faults: Record<string, (node: Node, lastsMs: number) => void> = {
    kills: (node) => node.kill(),
    stops: (node) => node.stop(),
    'machines lost': (node) => {
      for (const client of this.#stage.network.clientsOf(node)) client.goSilent();
      node.kill();
    },
    freezes: (node, lastsMs) => {
      const { world } = this.#stage;
      node.backlog ??= [];
      world.after(lastsMs, world.outside, () => world.thaw(node));
    },
    partitions: (node, lastsMs) => this.#stage.network.partitions.set(node, this.#stage.world.now + lastsMs),
    'connections reset': (node) =>
      this.#stage.random.pick<Client | undefined>(this.#stage.network.clientsOf(node))?.reset(),
    'links half open': (node) => {
      for (const client of this.#stage.network.clientsOf(node)) client.goSilent();
    },
    'database restarts': (_, lastsMs) => {
      const { network, database, world } = this.#stage;
      network.downUntil = world.now + lastsMs;
      for (const backend of database.backends) database.end(backend);
    },
    'clock steps': (node) => {
      const { random, wall } = this.#stage;
      const byMs = random.pick([1, -1]) * this.#stage.anyScale(HOUR_MS);
      if (random.chance(0.8)) wall.step(byMs);
      else node.skewMs = byMs;
    },
  };
}
