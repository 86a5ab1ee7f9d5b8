import type { Entry } from '../../core/message/entry.ts';
import { formatId, idOf } from '../../core/message/id.ts';
import { type Place, parsePlace } from '../../maintenance/place.ts';
import { type Migrated, migrate } from '../../migrate/migrate.ts';
import type { Context } from '../command.ts';
import { usage } from '../failure.ts';
import { type Progress, startProgress } from '../progress.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';

const DAMAGED_SHOWN = 20;
/** With no terminal there is no bar, and a log gets a line this often. */
const LINE_EVERY_MS = 10_000;

export async function runMigrate(context: Context, flags: { from?: string; to?: string }): Promise<void> {
  const { out, signal, stderr } = context;
  if (flags.from === undefined || flags.to === undefined) {
    throw usage('give --from and --to, each a data directory or a postgres:// URL');
  }
  const from = parsePlace('--from', flags.from);
  const to = parsePlace('--to', flags.to);
  let bar: Progress | undefined;
  let lineAtMs = Number.NEGATIVE_INFINITY;
  let damaged = 0;
  const wipe = (): void => {
    bar?.stop();
    bar = undefined;
  };
  const warn = (_fields: object, text: string): void => {
    wipe();
    out.warn(text);
  };
  const result = await migrate({
    from,
    to,
    signal,
    log: { debug() {}, info() {}, warn, error: warn },
    onProgress(done, total) {
      bar ??= startProgress(context, { label: 'Moving', total });
      bar.update(done);
      if (stderr.isTTY || performance.now() - lineAtMs < LINE_EVERY_MS) return;
      lineAtMs = performance.now();
      out.note(`Moved ${count(done)} of ${count(total, 'message')}`);
    },
    onComparing() {
      wipe();
      out.note('Comparing the counts');
    },
    onDamaged(entry) {
      if (++damaged <= DAMAGED_SHOWN) warn({}, `the stored bytes of ${describe(entry)} are corrupt`);
    },
  }).finally(wipe);
  if (result.damaged > 0) {
    out.warn(
      `${count(result.damaged, 'corrupt message')} moved with no body`,
      'The broker parks each as corrupt when its turn comes, as it would have in the old store.',
    );
  }
  await out.result({ from: from.shown, to: to.shown, ...result }, summary(result, from, to));
}

function describe(entry: Entry): string {
  if ('lane' in entry) return `the ${entry.state} message ${formatId(idOf(entry))}`;
  return `a ${entry.state} message in the queue with id ${entry.queue}`;
}

function summary({ outcome, finishedAt, counts }: Migrated, from: Place, to: Place): string[] {
  return [
    outcome === 'already-migrated'
      ? `${from.shown} was already migrated to ${to.shown} at ${finishedAt}. Nothing was changed.`
      : `Migrated ${from.shown} to ${to.shown}${outcome === 'resumed' ? ', resuming an earlier run' : ''}. The counts agree:`,
    ...(outcome === 'already-migrated'
      ? []
      : fields(Object.entries(counts).map(([name, amount]) => [`  ${name}`, count(amount)]))),
    `Start the broker with ${to.url === undefined ? '--data' : '--store'} set to the new store.`,
    `Do not start a broker on ${from.shown} again: it still holds every message, and would deliver each a second time.`,
  ];
}
