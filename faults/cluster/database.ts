import assert from 'node:assert/strict';
import { Postgres } from '../../bench/servers/postgres.ts';
import { until } from './probe.ts';

/** A standby inherits them, so also after a promotion nothing commits that a second server does not have. */
const SETTINGS = { synchronous_standby_names: 'standby', shared_buffers: '32MB', wal_retrieve_retry_interval: '200ms' };

/** A primary and its synchronous standby, which change places at each promotion and keep their two ports. */
export class Database {
  primary: Postgres;
  standby: Postgres;
  readonly ports: readonly number[];

  private constructor(primary: Postgres, standby: Postgres) {
    this.primary = primary;
    this.standby = standby;
    this.ports = [primary.port, standby.port];
  }

  static async start(): Promise<Database> {
    const primary = await Postgres.start({ settings: SETTINGS });
    try {
      return new Database(primary, await Postgres.start({ standbyOf: primary }));
    } catch (error) {
      await primary.remove();
      throw error;
    }
  }

  async promote(): Promise<void> {
    assert.deepEqual(await this.standby.query('select pg_promote() as done'), [{ done: true }]);
    [this.primary, this.standby] = [this.standby, this.primary];
  }

  /** Throws away what was the primary, and puts a copy of the new one in its place. */
  async replaceStandby(): Promise<void> {
    await this.standby.remove();
    this.standby = await Postgres.start({ standbyOf: this.primary, port: this.standby.port });
  }

  async untilReplicating(signal?: AbortSignal): Promise<void> {
    const sql = 'select sync_state from pg_stat_replication';
    await until(async () => assert.deepEqual(await this.primary.query(sql), [{ sync_state: 'sync' }]), signal);
  }

  async remove(): Promise<void> {
    await Promise.all([this.primary.remove(), this.standby.remove()]);
  }
}
