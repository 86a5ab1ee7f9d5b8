/* The connections between the nodes and the database. Each keeps its order, as TCP does, and takes its own time. */
import { EventEmitter } from 'node:events';
import type { ClientConfig } from 'pg';
import type { Cancel } from '../../src/core/clock.ts';
import type { Random } from '../random.ts';
import { Backend, type Database } from './database.ts';
import type { Actor, World } from './world.ts';

interface Asked {
  resolve(result: { rows: unknown[][] }): void;
  reject(error: Error): void;
  readonly stopWaiting: Cancel;
}

export class Network {
  readonly world: World;
  readonly database: Database;
  readonly clients = new Set<Client>();
  /** Until when nothing passes to or from a node. What was sent arrives afterwards. */
  readonly partitions = new Map<Actor, number>();
  /** Until when the database refuses connections. */
  downUntil = 0;
  /** The share of packets that are held up, by as much as a second. */
  jitter = 0;
  onCommitting: (client: Client) => void = () => {};
  readonly #random: Random;

  constructor(world: World, database: Database, random: Random) {
    this.world = world;
    this.database = database;
    this.#random = random;
  }

  clientFor(config: ClientConfig): Client {
    return new Client(this, this.world.current as Actor, config);
  }

  clientsOf(actor: Actor): Client[] {
    return [...this.clients].filter((client) => client.actor === actor);
  }

  /** Times are multiples of 1/64 ms, so that adding them to an instant rounds nothing. */
  arrivalFor(actor: Actor): number {
    const random = this.#random;
    const latencyMs = (8 + random.below(random.chance(this.jitter) ? 64_000 : 64)) / 64;
    return Math.max(this.world.now, this.partitions.get(actor) ?? 0) + latencyMs;
  }
}

/** Stands in for `pg.Client`. */
export class Client extends EventEmitter {
  readonly actor: Actor;
  readonly connection = { stream: { cork() {}, uncork() {}, destroy: () => this.#close('Connection terminated') } };
  readonly #network: Network;
  readonly #config: ClientConfig;
  readonly #backend: Backend;
  readonly #asked: Asked[] = [];
  readonly #lastArrival = { up: 0, down: 0 };
  #quiet = true;
  #closed = false;
  #silent = false;

  constructor(network: Network, actor: Actor, config: ClientConfig) {
    super();
    this.actor = actor;
    this.#network = network;
    this.#config = config;
    this.#backend = new Backend(config.application_name ?? '', {
      answered: (rows) => this.#send('down', () => this.#answer(rows)),
      notified: (payload) => this.#send('down', () => this.#closed || this.emit('notification', { payload })),
      ended: () => this.#send('down', () => this.#close('Connection terminated unexpectedly')),
      committing: () => network.onCommitting(this),
    });
    network.clients.add(this);
  }

  async connect(): Promise<void> {
    const { world, database } = this.#network;
    const { peer } = this.#backend;
    await this.#ask(this.#config.connectionTimeoutMillis ?? 0, 'timeout expired', () => {
      if (world.now < this.#network.downUntil) return peer.ended();
      database.backends.add(this.#backend);
      peer.answered([]);
    });
    this.#quiet = false;
  }

  query(config: { text: string; values?: unknown[]; query_timeout: number }): Promise<unknown> {
    const query = { text: config.text, values: config.values ?? [] };
    const { database } = this.#network;
    return this.#ask(config.query_timeout, 'Query read timeout', () => database.receive(this.#backend, query));
  }

  async end(): Promise<void> {
    this.#quiet = true;
  }

  /** As when its process dies: the database hears of it behind what was sent. */
  hangUp(): void {
    this.#network.clients.delete(this);
    this.#send('up', () => this.reset());
  }

  reset(): void {
    this.#network.database.end(this.#backend);
  }

  /** Neither end hears of it, nor anything else from the other. */
  goSilent(): void {
    this.#silent = true;
  }

  #ask(timeoutMs: number, late: string, arrive: () => void): Promise<unknown> {
    if (this.#closed) return Promise.reject(new Error('Client was closed and is not queryable'));
    return new Promise((resolve, reject) => {
      const stopWaiting = this.#network.world.after(timeoutMs, this.actor, () => reject(new Error(late)));
      this.#asked.push({ resolve, reject, stopWaiting });
      this.#send('up', arrive);
    });
  }

  #answer(rows: unknown[][]): void {
    const asked = this.#asked.shift();
    asked?.stopWaiting();
    asked?.resolve({ rows });
  }

  #close(why: string): void {
    if (this.#closed) return;
    this.#closed = true;
    this.hangUp();
    this.#network.world.after(0, this.actor, () => {
      for (const { reject, stopWaiting } of this.#asked.splice(0)) {
        stopWaiting();
        reject(new Error(why));
      }
      if (!this.#quiet) this.emit('error', new Error(why));
    });
  }

  #send(way: 'up' | 'down', arrive: () => void): void {
    if (this.#silent) return;
    const { world } = this.#network;
    const at = Math.max(this.#lastArrival[way], this.#network.arrivalFor(this.actor));
    this.#lastArrival[way] = at;
    world.after(at - world.now, way === 'up' ? world.outside : this.actor, arrive);
  }
}
