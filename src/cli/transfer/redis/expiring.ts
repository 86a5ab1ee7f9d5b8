/* A timer for each key that is waiting to expire. Redis is only read. */
import type { MessageInput } from '../../../api/types.ts';
import { DELAY_MS_MAX } from '../../../core/time/duration.ts';
import { startProgress } from '../../progress.ts';
import { count } from '../../words.ts';
import { connectChecked, type Job, messageFor, preview, SAMPLES_MAX, unfinished } from './job.ts';

const SCAN_COUNT = 1000;
const NO_EXPIRY = -1;

export async function importExpiring(job: Job, pattern: string): Promise<void> {
  const { context, flags, link } = job;
  const { out, signal } = context;
  if (link.isCluster) out.warn('this is one node of a Cluster; run the same against each of the other primaries');
  const client = flags.dryRun ? undefined : await connectChecked(job);
  const found = { keys: 0, withoutExpiry: 0, tooFar: 0 };
  const outcomes = { scheduled: 0, replaced: 0, kept: 0 };
  const sample: MessageInput[] = [];
  const progress = startProgress(context, { label: 'Keys' });
  try {
    for await (const page of scan(job, pattern)) {
      const messages: MessageInput[] = [];
      for (const { name, leftMs } of page) {
        if (leftMs === NO_EXPIRY) found.withoutExpiry++;
        else if (leftMs > DELAY_MS_MAX) found.tooFar++;
        // A delay, and no instant, so that a difference between the two clocks cannot make it early.
        else if (leftMs >= 0) messages.push({ ...messageFor(job, name), delay: leftMs, mode: flags.mode ?? 'replace' });
      }
      sample.push(...messages.slice(0, SAMPLES_MAX - sample.length));
      if (client && messages.length > 0)
        for (const { outcome } of await client.scheduleBatch(messages, { signal })) outcomes[outcome]++;
      found.keys += messages.length;
      progress.update(found.keys);
    }
  } catch (error) {
    throw client ? unfinished(error, `${count(found.keys, 'timer')} so far`, found) : error;
  } finally {
    progress.stop();
  }

  const { keys, withoutExpiry, tooFar } = found;
  if (withoutExpiry > 0) out.note(`Passed over ${count(withoutExpiry, 'key')} with no expiry.`);
  if (tooFar > 0) out.warn(`passed over ${count(tooFar, 'key')} with more than 10 years to live`);
  if (!client) return preview(job, found, sample, `${count(keys, 'key')} would get a timer`);
  const { scheduled, replaced, kept } = outcomes;
  const details = `${count(scheduled)} new, ${count(replaced)} replaced, ${count(kept)} kept`;
  await out.result({ ...found, ...outcomes }, [`Set timers for ${count(keys, 'key')}: ${details}.`]);
}

async function* scan({ link }: Job, pattern: string): AsyncGenerator<{ name: Buffer; leftMs: number }[]> {
  let cursor = '0';
  do {
    const [next, names] = await link.call<[Buffer, Buffer[]]>('SCAN', cursor, 'MATCH', pattern, 'COUNT', SCAN_COUNT);
    cursor = next.toString();
    yield Promise.all(names.map(async (name) => ({ name, leftMs: await link.call<number>('PTTL', name) })));
  } while (cursor !== '0');
}
