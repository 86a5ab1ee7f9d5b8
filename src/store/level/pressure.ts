import { statfsSync } from 'node:fs';
import type { Log } from '../../core/log.ts';
import type { Pressure as AnyPressure } from '../store.ts';
import type { IndexDb } from './index-db.ts';

type Pressure = Exclude<AnyPressure, 'store-away'>;

/** Publishers wait at this many, so that LevelDB never stalls the writes of releases and acks. */
const LEVEL0_FILES_MAX = 6;
/** Room for what is already on its way, and for the writes that free space. A tenth of a disk too small for that. */
const FREE_BYTES_MIN = 128 << 20;
/** Another program can fill the disk, so it is looked at even while nothing is written. */
const RECHECK_MS: Record<Pressure | 'none', number> = { busy: 5, 'disk-low': 500, none: 1000 };
const DISK_CHECK_MS = 20;

export interface Disk {
  readonly freeBytes: number;
  /** Below this, publishers are blocked. */
  readonly freeBytesMin: number;
}

/** Watches for the conditions under which publishers must wait. */
export class PressureGauge {
  onChange: (pressure: Pressure | undefined) => void = () => {};
  /** As last seen. Undefined where the file system cannot say. */
  disk: Disk | undefined;
  readonly #path: string;
  readonly #freeBytesMin: number | undefined;
  readonly #index: IndexDb;
  readonly #log: Log;
  #pressure: Pressure | undefined;
  #diskCheckedAt = Number.NEGATIVE_INFINITY;
  #diskLow = false;
  #timeout: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(path: string, index: IndexDb, log: Log, freeBytesMin: number | undefined) {
    this.#path = path;
    this.#freeBytesMin = freeBytesMin;
    this.#index = index;
    this.#log = log;
  }

  check(): void {
    if (this.#stopped) return;
    if (performance.now() - this.#diskCheckedAt >= DISK_CHECK_MS) this.#checkDisk();
    const pressure = this.#diskLow ? 'disk-low' : this.#index.level0Files >= LEVEL0_FILES_MAX ? 'busy' : undefined;
    if (this.#timeout && pressure === this.#pressure) return;
    clearTimeout(this.#timeout);
    this.#timeout = setInterval(() => this.check(), RECHECK_MS[pressure ?? 'none']).unref();
    this.#pressure = pressure;
    this.onChange(pressure);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timeout);
  }

  #checkDisk(): void {
    this.#diskCheckedAt = performance.now();
    let freeBytes: number;
    let neededBytes: number;
    try {
      const { bavail, blocks, bsize } = statfsSync(this.#path);
      freeBytes = bavail * bsize;
      neededBytes = this.#freeBytesMin ?? Math.min(FREE_BYTES_MIN, Math.floor((blocks * bsize) / 10));
    } catch {
      // Some file systems cannot say. A write that then finds no room still stops the broker unconfirmed.
      return;
    }
    this.disk = { freeBytes, freeBytesMin: neededBytes };
    const low = freeBytes < neededBytes;
    if (low === this.#diskLow) return;
    this.#diskLow = low;
    if (low) this.#log.error({ freeBytes, neededBytes }, 'the disk is nearly full: publishers are blocked');
    else this.#log.info({ freeBytes }, 'the disk has room again: publishers may go on');
  }
}
