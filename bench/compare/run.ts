import { messageOf } from '../../src/core/errors.ts';
import type { Entrant } from '../contenders/contender.ts';
import { ENTRANT_IDS, ENTRANTS, type EntrantId } from '../contenders/entrants.ts';
import { type Context, withinTimeout } from '../measure.ts';
import type { Machine } from '../report.ts';
import { partsOf } from '../workloads.ts';
import { buildComparison, type Comparison } from './report.ts';
import { type Measurement, newMeasurement, Session } from './session.ts';

/** No target concerns the HTTP route, so it runs only when it is named. */
const DEFAULT_IDS = ENTRANT_IDS.filter((id) => id !== 'tarry-http');

/** Throws before it starts anything if a contender that the flags ask for is missing. */
export async function runComparison(machine: Machine, context: Context): Promise<Comparison> {
  const { settings, signal, note } = context;
  const skipped: string[] = [];
  const ids = (settings.contenders ?? DEFAULT_IDS).filter((id) => {
    try {
      (ENTRANTS[id] as Entrant).find?.(context);
      return true;
    } catch (error) {
      const asked = id === 'url' ? settings.url : id === 'rabbitmq' && settings.rabbitmq.includes('/');
      if (settings.contenders || asked) throw new Error(`${id}: ${messageOf(error)}`);
      skipped.push(`Skipped ${id}: ${messageOf(error)}.`);
      return false;
    }
  });
  for (const line of skipped) note(line);
  const contenders: Measurement[] = [];
  for (const id of ids) if (!signal.aborted) contenders.push(await measure(id, context));
  return buildComparison({ machine, settings, contenders, skipped });
}

async function measure(id: EntrantId, outer: Context): Promise<Measurement> {
  const measurement = newMeasurement(id);
  const note = (text: string): void => outer.note(`${Math.round(process.uptime())} s ${measurement.name}: ${text}`);
  await withinTimeout(outer, (signal) => {
    const context = { ...outer, signal, note };
    return ENTRANTS[id].enter(context, (contender) => {
      Object.assign(measurement, { name: contender.name, syncs: contender.syncs });
      for (const [, pid] of partsOf(contender)) note(`process ${pid}`);
      return new Session(contender, context, measurement).run();
    });
  }).catch((error: unknown) => measurement.problems.push(messageOf(error)));
  for (const problem of measurement.problems) note(`FAILED ${problem}`);
  return measurement;
}
