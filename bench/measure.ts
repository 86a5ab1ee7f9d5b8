import { messageOf } from '../src/core/errors.ts';
import { Connection } from './client/connection.ts';
import type { DelayMethod } from './delay-methods.ts';
import { type Audit, faultsOf, type Lateness } from './ledger.ts';
import type { Settings, Target } from './options.ts';
import { withBroker } from './servers/broker.ts';
import type { Subject } from './trial.ts';
import {
  type Backlog,
  measureBacklog,
  measureBurst,
  measureLateness,
  type Recorder,
  type Throughput,
  warmUp,
} from './workloads.ts';

/** What one broker did. After an error it has the figures that were finished. */
export interface Measurement {
  /** Product and version, once the broker has said them. */
  server: string;
  readonly method: DelayMethod;
  lateness?: Lateness | undefined;
  burst?: Throughput;
  backlog?: Backlog;
  readonly audits: (Audit & { readonly trial: string })[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

export interface Context {
  readonly settings: Settings;
  readonly signal: AbortSignal;
  note(text: string): void;
}

/** Runs all the work on one broker. */
export async function measure(target: Target, { settings, signal, note }: Context): Promise<Measurement> {
  const { method } = target;
  const server = target.kind === 'url' ? new URL(target.url).host : target.kind;
  const measurement: Measurement = { server, method, audits: [], problems: [] };
  await withinTimeout({ settings, signal }, (ended) =>
    withBroker(target, ended, async (broker) => {
      const subject: Subject = {
        ...broker,
        method,
        bodyBytes: settings.bodyBytes,
        unconfirmedMax: settings.unconfirmed,
        patienceMs: settings.patience * 1000,
        signal: ended,
        note: (text) => note(`${labelOf(measurement)}: ${text}`),
      };
      measurement.server = await Connection.with(subject, async (connection) => connection.server);
      if (broker.pid !== undefined) subject.note(`process ${broker.pid}`);
      await runWorkloads(subject, settings, measurement);
    }),
  ).catch((error: unknown) => measurement.problems.push(messageOf(error)));
  return measurement;
}

/** Gives `work` a signal that also fires at the timeout. If it has fired, its reason is what the work fails with. */
export async function withinTimeout(
  { settings, signal }: Pick<Context, 'settings' | 'signal'>,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(new Error(`not finished within the --timeout of ${settings.timeout} s`)),
    settings.timeout * 1000,
  );
  const ended = AbortSignal.any([signal, deadline.signal]);
  try {
    await work(ended);
  } catch (error) {
    throw ended.aborted ? ended.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

export function labelOf({ server, method }: Measurement): string {
  return `${server} (${method})`;
}

async function runWorkloads(subject: Subject, settings: Settings, measurement: Measurement): Promise<void> {
  const begin = (trial: string): Recorder => {
    subject.note(trial);
    return (audit) => {
      measurement.audits.push({ trial, ...audit });
      measurement.problems.push(...faultsOf(audit).map((fault) => `${fault} of ${audit.sent} in ${trial}`));
    };
  };
  const lateness = (trial: string): Promise<Lateness | undefined> =>
    measureLateness(subject, { count: settings.latenessCount, perSecond: settings.latenessRate }, begin(trial));

  const publishPerSecond = await warmUp(subject, settings.warmUp, begin('warm-up'));
  measurement.lateness = await lateness('lateness');
  measurement.burst = await measureBurst(subject, { count: settings.burst, publishPerSecond }, begin('burst'));
  // Last, because some brokers cannot be rid of a backlog.
  measurement.backlog = await measureBacklog(
    subject,
    { count: settings.backlog, lateness: () => lateness('lateness with backlog') },
    begin('backlog'),
  );
}
