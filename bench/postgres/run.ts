import { messageOf } from '../../src/core/errors.ts';
import { withPgBoss } from '../contenders/pg-boss.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { peakMemory } from '../process-usage.ts';
import { figure, type Machine } from '../report.ts';
import { type Postgres, withQueueDatabase } from '../servers/postgres.ts';
import { type PostgresReport, rateLine, type Side, type Stage } from './report.ts';
import { type TarryNode, withNode } from './tarry.ts';
import { type Product, type TrialContext, Trials } from './trials.ts';
import { holdingBackVacuum, Wear } from './wear.ts';

/** After an error or an interruption, the report has the figures that were finished. */
export async function runPostgres(machine: Machine, outer: Context): Promise<PostgresReport> {
  const { settings } = outer;
  const report: PostgresReport = { machine, settings, sides: [], stages: [], audits: [], problems: [] };
  await withinTimeout(outer, (signal) =>
    withQueueDatabase(async (postgres) => {
      const context = { ...outer, signal, postgres, patienceMs: settings.patience * 1000, findings: report };
      const [row] = await postgres.query<{ server_version: string }>('show server_version');
      report.database = `PostgreSQL ${row?.server_version}`;
      // First, because Tarry's store is needed to the end, and its vacuums would run in pg-boss's time.
      await withPgBoss(postgres, context, (boss) => compare(boss, new Trials(boss, context), context, report));
      await withNode(postgres, context, async (node) => {
        const trials = new Trials(node, context);
        await compare(node, trials, context, report);
        await endure(node, trials, context, report);
      });
    }),
  ).catch((error: unknown) => report.problems.push(messageOf(error)));
  return report;
}

async function compare(
  contender: Product,
  trials: Trials,
  context: TrialContext,
  report: PostgresReport,
): Promise<void> {
  const { postgres, settings } = context;
  const side: Side = { name: contender.name };
  const note = (text: string): void => context.note(`${side.name}: ${text}`);
  report.sides.unshift(side);
  const work = async (): Promise<void> => {
    note('warm-up');
    await postgres.query('checkpoint');
    await trials.warmUp();
    side.schedule = await trials.schedule(settings.backlog);
    note(`schedule ${rateLine(side.schedule)}`);
    // Autovacuum would get to it within a minute. Until then pg-boss's plans are those for an empty table.
    await postgres.query('analyze');
    // Otherwise the kernel writes the load's pages out some seconds later, and stalls whichever trial is running.
    await postgres.query('checkpoint');
    side.lateness = await trials.lateness();
    note(`lateness p50 ${figure(side.lateness?.p50Ms)} ms, p99 ${figure(side.lateness?.p99Ms)} ms`);
    side.release = await trials.burst();
    note(`release ${rateLine(side.release)}`);
    await trials.checkPending();
  };
  side.peakAnonMiB = (await peakMemory(contender.pids().node, work()))?.anonMiB;
  if (side.peakAnonMiB !== undefined) note(`peak RssAnon ${figure(side.peakAnonMiB)} MiB`);
}

/** Takes the same two short measurements in each state. Each state is built on the one before. */
async function endure(node: TarryNode, trials: Trials, context: TrialContext, report: PostgresReport): Promise<void> {
  const { postgres, settings } = context;
  const { largeBacklog, churn, heldChurn } = settings;
  if (largeBacklog + churn + heldChurn === 0) return;
  const wear = new Wear(node, trials, context);

  const measure = async (name: string, prepare?: () => Promise<void>): Promise<void> => {
    const note = (text: string): void => context.note(`${name}: ${text}`);
    const stage: Stage = { name };
    const work = async (): Promise<void> => {
      await prepare?.();
      report.stages.push(Object.assign(stage, { pending: trials.pending }, await describeStore(postgres)));
      const [first] = report.stages;
      stage.schedule = await trials.schedule(settings.burst);
      note(`schedule ${rateLine(stage.schedule, prepare && first?.schedule)}`);
      stage.release = await trials.burst();
      note(`release ${rateLine(stage.release, prepare && first?.release)}`);
      await trials.checkPending();
    };
    stage.peakAnonMiB = (await peakMemory(node.pids().node, work()))?.anonMiB;
    note(`peak RssAnon ${figure(stage.peakAnonMiB)} MiB`);
  };

  await measure('Baseline');
  if (largeBacklog > 0) await measure('Large backlog', () => wear.fill(largeBacklog));
  if (churn > 0) await measure('After churn', () => wear.churn(churn));
  if (heldChurn > 0) await holdingBackVacuum(postgres, () => measure('Vacuum held back', () => wear.churn(heldChurn)));
}

async function describeStore(postgres: Postgres): Promise<Pick<Stage, 'deadRows' | 'storeMiB'>> {
  const [row] = await postgres.query<{ dead: string; bytes: string }>(
    `select sum(n_dead_tup) dead, sum(pg_total_relation_size(relid)) bytes from pg_stat_user_tables`,
  );
  return { deadRows: Number(row?.dead), storeMiB: Number(row?.bytes) / 2 ** 20 };
}
