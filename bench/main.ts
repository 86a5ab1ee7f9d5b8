import { runCommand } from './command.ts';
import { formatComparison } from './compare/report.ts';
import { runComparison } from './compare/run.ts';
import { formatConsole, runConsole } from './console/run.ts';
import { formatControl, runControl } from './control/run.ts';
import { formatFront, runFront } from './front/run.ts';
import { formatKafka, runKafka } from './kafka/run.ts';
import type { Context } from './measure.ts';
import { parseOptions } from './options.ts';
import { formatOverhead, runOverhead } from './overhead/run.ts';
import { formatPostgres } from './postgres/report.ts';
import { runPostgres } from './postgres/run.ts';
import { describeMachine, type Machine } from './report.ts';
import { formatRocketMq, runRocketMq } from './rocketmq/run.ts';
import { formatScale } from './scale/report.ts';
import { runScale } from './scale/run.ts';

interface Outcome {
  readonly report: object;
  readonly text: string;
  readonly sound: boolean;
}

async function main(args: readonly string[], signal: AbortSignal): Promise<boolean> {
  const { settings, control, views, overhead, front, kafka, rocketmq, postgres, json } = parseOptions(args);
  const context = { settings, signal, note: console.error };
  const special =
    (control && measurement(runControl, formatControl)) ||
    (views && measurement(runConsole, formatConsole)) ||
    (overhead && measurement(runOverhead, formatOverhead)) ||
    (front && measurement(runFront, formatFront)) ||
    (kafka && measurement(runKafka, formatKafka)) ||
    (rocketmq && measurement(runRocketMq, formatRocketMq)) ||
    (postgres && measurement(runPostgres, formatPostgres)) ||
    (settings.scale && measurement(runScale, formatScale));
  const { report, text, sound } = await (special || compare)(context);
  console.log(json ? JSON.stringify(report, undefined, 2) : text);
  return sound;
}

async function compare(context: Context): Promise<Outcome> {
  const report = await runComparison(describeMachine(), context);
  const sound = report.contenders.every(({ problems }) => problems.length === 0);
  return { report, text: formatComparison(report), sound };
}

/** A run on one subject, in place of the comparison. */
function measurement<Report extends { readonly problems: readonly string[] }>(
  run: (machine: Machine, context: Context) => Promise<Report>,
  format: (report: Report) => string,
): (context: Context) => Promise<Outcome> {
  return async (context) => {
    const report = await run(describeMachine(), context);
    return { report, text: format(report), sound: report.problems.length === 0 };
  };
}

await runCommand(main);
