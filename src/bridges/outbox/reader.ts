import { Health } from '../../core/bridging/status.ts';
import type { Broker } from '../../core/broker.ts';
import { type Cancel, type Clock, systemClock } from '../../core/clock.ts';
import { SetupError, Unavailable } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Session } from '../../core/session.ts';
import type { Address } from '../../store/postgres/address.ts';
import { CatchUp } from './catch-up.ts';
import { itemOf } from './rows.ts';
import { type Batch, OutboxTable } from './table.ts';

/** For notifications that were missed, or never sent. */
export const POLL_MS = 5000;
const RECONNECT_MS = 500;
/** While another node has the batch, or this one is joining again. */
const RECHECK_MS = 100;
const NO_VHOST = 'vhost not found: create it, or name it in the vhosts setting of every node';

export interface ReaderOptions {
  readonly address: Address;
  readonly broker: Broker;
  readonly log: Log;
  /** For checking due times. */
  readonly clock: Clock;
  /** For the poll. */
  readonly networkClock: Clock;
}

/** Takes the rows of the vhosts that share one store, so that a store that is away holds up no other. */
export class Reader {
  readonly #options: ReaderOptions;
  readonly #health: Health;
  /** The first is from the settings, and so stays. */
  #vhosts: readonly string[];
  /** Vhosts that may have rows, in the order of their turns. */
  readonly #written = new Set<string>();
  #mayHaveStrays = false;
  #table: OutboxTable | undefined;
  #catchUp: CatchUp | undefined;
  #stopped = false;
  #woken = false;
  #endPause: (() => void) | undefined;
  #stopPolling: Cancel | undefined;
  #running: Promise<void> | undefined;

  constructor(options: ReaderOptions, vhosts: readonly string[]) {
    this.#options = options;
    this.#vhosts = vhosts;
    const { address, clock, log } = options;
    const identity = { role: 'source', kind: 'outbox', name: 'tarry.outbox', vhost: vhosts[0] } as const;
    this.#health = new Health({ ...identity, address: address.shown }, clock, log);
  }

  /** Resolves after one try at the database, and rejects only if the outbox there is of a newer Tarry. */
  async start(): Promise<void> {
    await this.#connect().catch((error) => {
      if (error instanceof SetupError) throw error;
      this.#lose(error);
    });
    this.#options.broker.health.add(this.#health);
    this.#options.broker.onFenced.add(this.#wake);
    this.#poll();
    this.#running = this.#run();
  }

  /** A batch that is left open is finished by another node, or after the next start. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#options.broker.onFenced.delete(this.#wake);
    this.#stopPolling?.();
    this.#table?.destroy();
    this.#wake();
    await this.#running;
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      this.#woken = false;
      let pauseMs: number;
      try {
        pauseMs = await this.#runOnce();
      } catch (error) {
        if (!(error instanceof Unavailable)) this.#lose(error);
        this.#woken = false;
        pauseMs = error instanceof Unavailable ? RECHECK_MS : RECONNECT_MS;
      }
      if (pauseMs > 0 && !this.#woken && !this.#stopped) await this.#pause(pauseMs);
    }
  }

  /** Gives each vhost that may have rows one turn. Returns how long to pause if nothing wakes it. */
  async #runOnce(): Promise<number> {
    const table = this.#table ?? (await this.#connect());
    await this.#followVhosts(table);
    const { gate, outboxHold: hold } = this.#session();
    hold.onRound = this.#wake;
    if (!this.#catchUp?.follows(hold)) {
      this.#catchUp = new CatchUp(hold, this.#vhosts);
      this.#lookEverywhere();
    }
    let pauseMs = Number.POSITIVE_INFINITY;
    for (const vhost of [...this.#written]) {
      if (!gate.open) {
        gate.wait(this.#wake);
        return Number.POSITIVE_INFINITY;
      }
      this.#written.delete(vhost);
      const backlog = await table.take(vhost);
      this.#catchUp.saw(vhost, backlog);
      if (!backlog) continue;
      this.#written.add(vhost);
      if (backlog.batch) await this.#apply(table, backlog.batch);
      pauseMs = Math.min(pauseMs, backlog.batch ? 0 : RECHECK_MS);
    }
    if (await this.#setAsideStrays(table)) pauseMs = 0;
    if (this.#catchUp.done) this.#health.set('running');
    return pauseMs;
  }

  /** They are made and deleted at run time. */
  async #followVhosts(table: OutboxTable): Promise<void> {
    const before = new Set(this.#vhosts);
    const now = this.#options.broker.vhostsBeside(this.#vhosts[0] as string);
    const added = now.filter((vhost) => !before.delete(vhost));
    if (added.length > 0) await table.enrol(added);
    this.#vhosts = now;
    for (const vhost of added) this.#written.add(vhost);
    for (const deleted of before) {
      this.#written.delete(deleted);
      this.#mayHaveStrays = true;
      this.#catchUp?.saw(deleted, undefined);
    }
  }

  async #apply(table: OutboxTable, batch: Batch): Promise<void> {
    const { log, clock } = this.#options;
    const { vhost, identity, number: position, token } = batch;
    const rows = await table.rowsOf(batch);
    const now = clock.now();
    const items = rows.map((row) => itemOf(row, now));
    const offered = { source: `outbox ${identity}`, position, token, items };
    const outcome = await this.#session(vhost).control.take(offered);
    if ('refused' in outcome) {
      const count = await table.finish(batch, outcome.refused);
      this.#health.took(offered, outcome);
      if (count > 0) this.#logUnusable({ vhost, count, reason: outcome.refused[0]?.[1] });
      // A batch that has been overtaken is closed, unless the database has forgotten that.
    } else if (await table.renumber(batch, outcome.overtakenAt + 1)) {
      log.warn({ vhost }, 'the outbox has gone back in time, as after a restore: rows that came back are taken again');
    }
  }

  /** Says whether there may be more. */
  async #setAsideStrays(table: OutboxTable): Promise<boolean> {
    if (!this.#mayHaveStrays || !this.#vhosts.includes('/')) return false;
    this.#mayHaveStrays = false;
    const count = await table.setAsideStrays(this.#options.broker.vhosts, NO_VHOST);
    if (count === 0) return false;
    this.#logUnusable({ count, reason: NO_VHOST });
    this.#mayHaveStrays = true;
    return true;
  }

  #logUnusable(fields: object): void {
    this.#options.log.warn(fields, 'rows of the outbox could not be used, and are kept in outbox_unusable');
  }

  async #connect(): Promise<OutboxTable> {
    const { address, broker } = this.#options;
    let table: OutboxTable | undefined;
    table = await OutboxTable.connect(address, (error) => {
      if (!table || this.#table !== table) return;
      this.#lose(error);
      this.#wake();
    });
    this.#table = table;
    if (this.#stopped) table.destroy();
    await table.prepare(this.#vhosts, (vhost) => {
      if (this.#vhosts.includes(vhost)) this.#written.add(vhost);
      else if (!broker.vhosts.includes(vhost)) this.#mayHaveStrays = true;
      this.#wake();
    });
    this.#lookEverywhere();
    return table;
  }

  #lose(error: unknown): void {
    this.#table?.destroy();
    this.#table = undefined;
    if (this.#stopped) return;
    this.#health.failed(error);
    // Once for an outage, so that an outbox that keeps failing does not keep releases back.
    if (this.#catchUp?.done) this.#catchUp.fallBehind();
  }

  #session(vhost = this.#vhosts[0] as string): Session {
    const { broker } = this.#options;
    return broker.openSession(broker.internalLogin('outbox'), vhost);
  }

  #lookEverywhere(): void {
    for (const vhost of this.#vhosts) this.#written.add(vhost);
    this.#mayHaveStrays = true;
  }

  #poll(): void {
    this.#stopPolling = this.#options.networkClock.after(POLL_MS, () => {
      this.#lookEverywhere();
      this.#wake();
      this.#poll();
    });
  }

  readonly #wake = (): void => {
    this.#woken = true;
    this.#endPause?.();
  };

  /** Databases take real time, whatever clock a test has given. */
  #pause(durationMs: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = Number.isFinite(durationMs) ? systemClock.after(durationMs, resolve) : undefined;
      this.#endPause = () => {
        cancel?.();
        resolve();
      };
    });
  }
}
