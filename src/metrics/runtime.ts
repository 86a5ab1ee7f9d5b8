/* The process and its disk. */
import type { LevelStore } from '../store/level/level-store.ts';
import type { Store } from '../store/store.ts';
import { counter, type Family, gauge } from './format.ts';
import { Histogram } from './histogram.ts';
import { SHORT_BOUNDS_MS } from './traffic.ts';

const SAMPLE_MS = 50;

/** Samples from the first scrape on, so that a broker that nobody watches is not woken for it. */
export class LoopDelay {
  readonly #delays = new Histogram(SHORT_BOUNDS_MS);
  #timer: NodeJS.Timeout | undefined;

  family(): Family {
    this.#timer ??= this.#sample();
    return this.#delays.family('tarry_event_loop_delay_seconds', `How late a timer of ${SAMPLE_MS} ms fired.`);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #sample(): NodeJS.Timeout {
    let last = performance.now();
    return setInterval(() => {
      const now = performance.now();
      this.#delays.observe(now - last - SAMPLE_MS);
      last = now;
    }, SAMPLE_MS).unref();
  }
}

/** Under the names that Prometheus's own clients use. */
export function processFamilies(): Family[] {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  return [
    counter('process_cpu_seconds_total', 'Processor time, user and system.', (user + system) / 1e6),
    gauge('process_resident_memory_bytes', 'Resident memory.', rss),
    gauge('process_start_time_seconds', 'When the process started, since the epoch.', performance.timeOrigin / 1000),
    gauge('nodejs_heap_size_used_bytes', 'The JavaScript heap in use.', heapUsed),
  ];
}

/** Only the embedded store has a disk, and some file systems cannot say how full they are. */
export function diskFamilies(store: Store & Partial<Pick<LevelStore, 'disk'>>): Family[] {
  if (!store.disk) return [];
  return [
    gauge('tarry_disk_free_bytes', 'Free space on the disk of the data directory.', store.disk.freeBytes),
    gauge('tarry_disk_free_min_bytes', 'Free space under which publishers are blocked.', store.disk.freeBytesMin),
  ];
}
