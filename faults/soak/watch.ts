import { readdirSync } from 'node:fs';
import { diskBytesOf, memoryOf } from '../../bench/process-usage.ts';
import type { Tarry } from '../../src/client/index.ts';
import { rest } from '../traffic/client.ts';
import type { Sample } from './trend.ts';

const SAMPLE_MS = 250;
const PROBE_EVERY_MS = 20;
const PROBE_DELAY_MS = 100;
const PROBE_QUEUE = 'probe';

export type Readings = Record<'memory' | 'descriptors' | 'disk' | 'lateness', Sample[]>;

export interface Watched {
  readonly pid: number;
  readonly directory: string;
  readonly tarry: Tarry;
}

/** Samples a broker until the signal. Lateness is from a due time until a waiting receiver has the message. */
export async function watch({ pid, directory, tarry }: Watched, until: AbortSignal): Promise<Readings> {
  const readings: Readings = { memory: [], descriptors: [], disk: [], lateness: [] };
  await tarry.queues.declare(PROBE_QUEUE);
  const startMs = performance.now();
  const note = (name: keyof Readings, value: number) =>
    readings[name].push({ atMs: performance.now() - startMs, value });
  const every = async (gapMs: number, work: () => Promise<unknown>): Promise<void> => {
    for (; !until.aborted; await rest(gapMs, until)) await work();
  };
  await Promise.all([
    every(SAMPLE_MS, async () => {
      note('memory', memoryOf(pid).anonMiB);
      note('descriptors', readdirSync(`/proc/${pid}/fd`).length);
      note('disk', await diskBytesOf(directory));
    }),
    every(PROBE_EVERY_MS, () => tarry.schedule({ queue: PROBE_QUEUE, delay: PROBE_DELAY_MS, body: '' })),
    every(0, async () => {
      const messages = await tarry.receive(PROBE_QUEUE, { max: 100, wait: 1000 });
      for (const { dueAt = '' } of messages) note('lateness', Date.now() - Date.parse(dueAt));
      if (messages.length > 0) await tarry.ack(PROBE_QUEUE, messages);
    }),
  ]);
  return readings;
}
