import { messageOf } from '../../src/core/errors.ts';
import { medians } from '../control/medians.ts';
import { QUEUE } from '../control/subject.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { backlogDueMs, load } from '../scale/load.ts';
import { Rig, type ScaleContext } from '../scale/rig.ts';
import { type Backlog, PAGE, VIEWS } from './views.ts';

const RATIO_MAX = 2;
const TITLES: Readonly<Record<keyof typeof VIEWS, string>> = {
  overviewHour: 'Overview, next hour',
  overviewDay: 'Overview, next day',
  overviewDays: 'Overview, next 40 days',
  list: 'Scheduled, first page',
  listRange: 'Scheduled, first page from day 20',
};

export interface ViewCost {
  readonly view: string;
  readonly smallMs: number;
  readonly largeMs: number;
  readonly ratio: number;
}

export interface ConsoleReport {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  readonly views: ViewCost[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

/** Measures whether the console's views grow slower with the backlog. */
export async function runConsole(machine: Machine, context: Context): Promise<ConsoleReport> {
  const { settings } = context;
  const views: ViewCost[] = [];
  const problems: string[] = [];
  await withinTimeout(context, (signal) => {
    const bounded = { ...context, signal, findings: { audits: [], problems } };
    return withBacklog(bounded, settings.pendingSmall, (small) =>
      withBacklog(bounded, settings.pendingLarge, async (large) => {
        context.note('warm-up');
        await medians(VIEWS, [small, large], settings.calls);
        context.note('views');
        const costs = await medians(VIEWS, [small, large], settings.calls);
        for (const [name, view] of Object.entries(TITLES)) {
          const [smallMs, largeMs] = costs.map((cost) => cost[`${name}Ms`]) as [number, number];
          views.push({ view, smallMs, largeMs, ratio: largeMs / smallMs });
        }
      }),
    );
  }).catch((error: unknown) => problems.push(messageOf(error)));
  return { machine, settings, views, problems };
}

function withBacklog(context: ScaleContext, pending: number, use: (backlog: Backlog) => Promise<void>): Promise<void> {
  return Rig.with(context, { name: `${figure(pending)} pending`, messages: pending }, async (rig) => {
    const { byDelay } = await rig.declare(QUEUE);
    await load(rig, { address: byDelay, count: pending, dueMs: backlogDueMs, progressFrom: 0 });
    await rig.checkStock('count after the fill');
    await use({ http: rig.http(), pending });
  });
}

export function formatConsole({ machine, settings, views, problems }: ConsoleReport): string {
  const sizes = [settings.pendingSmall, settings.pendingLarge].map((pending) => `${figure(pending)} pending, ms`);
  const rows = views.map(({ view, smallMs, largeMs, ratio }) => [
    view,
    figure(smallMs),
    figure(largeMs),
    `${figure(ratio)}×`,
    ratio <= RATIO_MAX ? 'yes' : 'NO',
  ]);
  return [
    ...table(['', ...sizes, 'Ratio', `Within ${RATIO_MAX}×`], rows),
    '',
    machineLine(machine),
    `Medians of ${figure(settings.calls)} loads over HTTP; ${figure(settings.bodyBytes)}-byte bodies; pages of ${PAGE}.`,
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}
