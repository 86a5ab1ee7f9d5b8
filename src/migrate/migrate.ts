/*
 *   mark the target ─► topology ─► entries ─► memos ─► compare the counts ─► mark the source ─► finish
 *
 * Keys, ids, TTLs and deadlines are not copied as such: the target's steps make them from the entries.
 */

import { join } from 'node:path';
import { Fenced, messageOf, Unavailable } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Entry } from '../core/message/entry.ts';
import { MIGRATION_MARKS } from '../core/migration-marks.ts';
import { MaintenanceError } from '../maintenance/errors.ts';
import { handOver } from '../maintenance/hand-over.ts';
import { inspect, type Place } from '../maintenance/place.ts';
import { Side } from '../maintenance/side.ts';
import { STORE_NAMES } from '../store/level/directory.ts';
import { Corrupt } from '../store/lists/medium.ts';
import { differences, messagesIn, type Totals, takeCensus } from './census.ts';
import { Source } from './source.ts';
import { notEmpty, Target } from './target.ts';

const DIFFERENCES_SHOWN = 10;
const RESUME = 'run the same command again to resume';

interface Surroundings {
  readonly log: Log;
  readonly signal: AbortSignal;
}

export interface MigrateOptions extends Surroundings {
  readonly from: Place;
  readonly to: Place;
  /** In messages. It is called before the first page, and after each. */
  onProgress(done: number, total: number): void;
  onComparing(): void;
  /** The entry has been moved, and reads as damaged in the target too. */
  onDamaged(entry: Entry): void;
}

export interface Migrated {
  readonly outcome: 'migrated' | 'resumed' | 'already-migrated';
  readonly finishedAt: string;
  readonly counts: Totals;
  readonly damaged: number;
}

export async function migrate(options: MigrateOptions): Promise<Migrated> {
  const { from, to, signal } = options;
  if (from.shown === to.shown) throw new MaintenanceError('usage', '--from and --to are the same store: name another');
  return withSides(options, async (open) => {
    await requireStore('--from', from, signal);
    const source = await Source.of(await open(from));
    if ((await inspect(to, signal)) === 'other') throw notEmpty(to.shown);
    return move(source, await open(to), options);
  });
}

/** Lets a broker start on a store that has been migrated. Says whether it had been. */
export function reopen(place: Place, surroundings: Surroundings): Promise<boolean> {
  return withSides(surroundings, async (open) => {
    await requireStore('--reopen', place, surroundings.signal);
    const side = await open(place);
    const needs = { memos: new Set([MIGRATION_MARKS.left]) };
    if (!(await side.look(needs, ({ memos }) => memos.get(MIGRATION_MARKS.left)))) return false;
    await side.write(needs, () => ({ memos: new Map([[MIGRATION_MARKS.left, undefined]]) }));
    return true;
  });
}

/** Closes what `work` opens, and gives a store's failures their codes. */
async function withSides<T>(
  { log, signal }: Surroundings,
  work: (open: (place: Place) => Promise<Side>) => Promise<T>,
): Promise<T> {
  const sides = new Map<Place, Side>();
  try {
    return await work(async (place) => {
      const side = await Side.open(place, log, signal);
      sides.set(place, side);
      return side;
    });
  } catch (error) {
    if (signal.aborted) throw new MaintenanceError('interrupted', `interrupted; ${RESUME}`);
    if (error instanceof Corrupt)
      throw new MaintenanceError('corrupt', `${error.message}; "tarry repair" saves what is readable`);
    if (error instanceof Unavailable || error instanceof Fenced)
      throw new MaintenanceError('connection-failed', `${messageOf(error)}; ${RESUME}`);
    throw error;
  } finally {
    await Promise.all(Array.from(sides.values(), (side) => side.close()));
    // Opening rewrites a store's files, so the source needs it too.
    for (const { shown: data, url } of sides.keys())
      if (url === undefined) for (const name of STORE_NAMES) await handOver(join(data, name), { data, log });
  }
}

async function requireStore(flag: string, place: Place, signal: AbortSignal): Promise<void> {
  if ((await inspect(place, signal)) === 'store') return;
  const hint = place.url === undefined ? 'the data directory of a broker' : 'the database and its ?schema=';
  throw new MaintenanceError('not-found', `there is no Tarry store at ${place.shown}: ${flag} must name ${hint}`);
}

async function move(source: Source, side: Side, options: MigrateOptions): Promise<Migrated> {
  const target = await Target.claim(side, source);
  const earlier = target.mark.finished;
  if (!earlier) {
    await copy(source, target, options);
    options.onComparing();
    const totals = await compare(source, side, options.signal);
    // In this order, so that a broker can never start on both.
    await source.leaveFor(side.shown);
    await target.finish(totals);
  }
  const { finished, damaged } = target.mark as Required<Target['mark']>;
  const outcome = earlier ? 'already-migrated' : target.resumed ? 'resumed' : 'migrated';
  return { outcome, finishedAt: finished.at, counts: finished.totals, damaged };
}

async function copy(source: Source, target: Target, { signal, onProgress, onDamaged }: MigrateOptions): Promise<void> {
  const total = messagesIn(await source.side.store.counts());
  for (;;) {
    const { position, messages } = target.mark;
    onProgress(messages, total);
    if (position.part === 'end') return;
    signal.throwIfAborted();
    const page = await source.read(position);
    const intact = new Set(page.contents?.map(({ ref }) => ref));
    const damaged = page.added?.filter(({ ref }) => !intact.has(ref)) ?? [];
    await target.add(page, damaged.length);
    for (const entry of damaged) onDamaged(entry);
  }
}

async function compare(source: Source, side: Side, signal: AbortSignal): Promise<Totals> {
  const onPage = (): void => signal.throwIfAborted();
  const before = await takeCensus(source.side, onPage);
  const found = differences(before, await takeCensus(side, onPage));
  await source.check();
  if (found.length === 0) return before.totals;
  const more = found.length > DIFFERENCES_SHOWN ? `; and ${found.length - DIFFERENCES_SHOWN} more` : '';
  throw new MaintenanceError(
    'counts-differ',
    `the counts differ (${found.slice(0, DIFFERENCES_SHOWN).join('; ')}${more}). ` +
      `No broker will start on ${side.shown}: remove it, and keep using ${source.side.shown}`,
  );
}
