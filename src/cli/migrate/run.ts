import type { Entry } from '../../core/message/entry.ts';
import { formatId, idOf } from '../../core/message/id.ts';
import { type Place, parsePlace } from '../../maintenance/place.ts';
import { type Migrated, migrate, reopen } from '../../migrate/migrate.ts';
import { logTo } from '../backup/report.ts';
import type { Context } from '../command.ts';
import { shellWord } from '../commands/present.ts';
import { usage } from '../failure.ts';
import { type Progress, startProgress } from '../progress.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';

const DAMAGED_SHOWN = 20;
/** With no terminal there is no bar, and a log gets a line this often. */
const LINE_EVERY_MS = 10_000;

type MigrateFlags = Partial<Record<'from' | 'to' | 'reopen', string>>;

export async function runMigrate(context: Context, flags: MigrateFlags): Promise<void> {
  const { out, signal, stderr } = context;
  if (flags.reopen !== undefined) {
    if ((flags.from ?? flags.to) !== undefined) throw usage('--reopen names its store, and takes no --from or --to');
    return runReopen(context, parsePlace('--reopen', flags.reopen));
  }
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

async function runReopen(context: Context, place: Place): Promise<void> {
  const reopened = await reopen(place, { log: logTo(context), signal: context.signal });
  await context.out.result({ store: place.shown, reopened }, [
    reopened
      ? `A broker can start on ${place.shown} again, as it was before the migration. Remove the store that it was migrated to.`
      : `${place.shown} has not been migrated. Nothing was changed.`,
  ]);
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
    to.url === undefined
      ? `Start the broker with: tarry serve --data ${shellWord(to.shown)}`
      : 'Start the broker with --store, or TARRY_STORE, set to the URL that --to has.',
    `No broker will start on ${from.shown} again. It still holds every message: remove it once you trust the new store.`,
  ];
}
