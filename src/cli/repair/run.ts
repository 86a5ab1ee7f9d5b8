import { join, resolve } from 'node:path';
import { looksLikeUrl } from '../../config/values.ts';
import { parsePlace } from '../../maintenance/place.ts';
import { UNPLACED_FILE, WITHOUT_BODY_FILE } from '../../repair/loss-files.ts';
import { type Repaired, repair } from '../../repair/repair.ts';
import { verify } from '../../repair/verify.ts';
import { explaining, logTo } from '../backup/report.ts';
import type { Context } from '../command.ts';
import { Failure, usage } from '../failure.ts';
import { type Progress, startProgress } from '../progress.ts';
import { count } from '../words.ts';

const LABELS = { checking: 'Checking', saving: 'Saving' } as const;

export async function runVerify(context: Context, _flags: object, store: string): Promise<void> {
  const place = parsePlace('verify', store);
  const bar = startProgress(context, { label: LABELS.checking });
  const result = await verify({ place, signal: context.signal, onProgress: bar.update })
    .catch(explaining('failed', `cannot read ${place.shown}`))
    .finally(bar.stop);
  const { problems, messages, withoutBody } = result;
  const held = `${count(messages, 'message')}${withoutBody > 0 ? `, ${count(withoutBody)} with no body` : ''}`;
  await context.out.result({ store: place.shown, sound: problems.length === 0, ...result }, [
    ...problems.map((problem) => `corrupt: ${problem}`),
    problems.length === 0 ? `${place.shown} is sound, and holds ${held}.` : `Found ${held}.`,
  ]);
  if (problems.length > 0) {
    throw new Failure('corrupt', `${place.shown} is corrupt: "tarry repair" saves what is readable`);
  }
}

export async function runRepair(context: Context, flags: { to?: string }, store: string): Promise<void> {
  if (flags.to === undefined) throw usage('give --to, the data directory to make');
  if (looksLikeUrl(flags.to)) {
    throw usage('--to takes a directory; to reach PostgreSQL, repair into one and then run "tarry migrate"');
  }
  const [from, to] = [parsePlace('repair', store), resolve(flags.to)];
  let shown: { stage: string; bar: Progress } | undefined;
  const result = await repair({
    from,
    to,
    log: logTo(context),
    signal: context.signal,
    onProgress(stage, messages) {
      if (shown?.stage !== stage) {
        shown?.bar.stop();
        shown = { stage, bar: startProgress(context, { label: LABELS[stage] }) };
      }
      shown.bar.update(messages);
    },
  })
    .catch(explaining('output-failed', `cannot repair ${from.shown} into ${to}`))
    .finally(() => shown?.bar.stop());
  await context.out.result({ from: from.shown, to, ...result }, [
    ...result.problems.map((problem) => `corrupt: ${problem}`),
    `Saved ${count(result.saved, 'message')} and ${count(result.definitions, 'definition')} in ${to}.`,
    ...lossesOf(result, to),
    `${from.shown} is as it was. Start no broker on it again, or both stores will deliver the same messages.`,
  ]);
}

function lossesOf({ withoutBody, unplaced, changesLost, doubtful, problems }: Repaired, to: string): string[] {
  const lines: string[] = [];
  if (withoutBody > 0) {
    lines.push(`Lost the body of ${count(withoutBody, 'message')}: see ${join(to, WITHOUT_BODY_FILE)}.`);
  }
  if (unplaced > 0) {
    lines.push(`Found ${count(unplaced, 'message')} with no place in a lane or queue: see ${join(to, UNPLACED_FILE)}.`);
  }
  if (changesLost) {
    lines.push(
      'Some changes are lost, and there is no telling which: messages, definitions and users may be missing or out of date.',
      `${count(doubtful, 'saved message')} may have been cancelled, moved or acked. To look first, start with --pause-release.`,
    );
  }
  if (lines.length > 0) return lines;
  return [problems.length > 0 ? 'No message is known to be lost.' : 'Nothing was damaged.'];
}
