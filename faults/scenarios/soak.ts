/* Mixed traffic on the embedded store for a long time, with no fault. Nothing may creep up, and the space must come back. */
import { diskBytesOf } from '../../bench/process-usage.ts';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { connect } from '../../src/client/index.ts';
import { follow } from '../../src/client/waiting.ts';
import { DAY_MS } from '../../src/core/time/units.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';
import { DESCRIPTORS, LATENESS, MEMORY, trendOf } from '../soak/trend.ts';
import { watch } from '../soak/watch.ts';
import { type SteppedClock, type TarryServer, withSteppedTarry } from '../time/stepped-clock.ts';
import { rest } from '../traffic/client.ts';
import { Traffic } from '../traffic/traffic.ts';

const PER_SECOND = 1000;
/** Connections come and go this often, so that what each leaves behind adds up. */
const RECONNECT_MS = 10_000;
const NOTE_EVERY = 6;
/** The journal, and garbage that is too little to be worth a compaction. */
const EMPTY_BYTES_MAX = 4 << 20;
const TIDY_MS_MAX = 120_000;

const mib = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

async function endure(context: Context, server: TarryServer, clock: SteppedClock): Promise<Outcome> {
  const { random, signal, note, soakMs = RECONNECT_MS } = context;
  const { pid, httpPort } = server.address;
  const { directory } = server;
  const traffic = new Traffic({ random, signal, perSecond: PER_SECOND });
  const over = new AbortController();
  const forget = follow(over, signal);
  const timer = setTimeout(() => over.abort(), soakMs);
  const churn = async (): Promise<void> => {
    for (let turn = 1; !over.signal.aborted; turn++) {
      await rest(RECONNECT_MS, over.signal);
      const role = turn % 2 === 0 ? 'senders' : 'consumers';
      await traffic.pause(role);
      traffic.resume(role);
      if (turn % NOTE_EVERY === 0) note(`${traffic.ledger.confirmed} messages`);
    }
  };
  try {
    traffic.point([server.address]);
    const tarry = connect(`http://guest:guest@${LOOPBACK}:${httpPort}`);
    const [readings] = await Promise.all([watch({ pid, directory, tarry }, over.signal), churn()]);
    const { checked, problems } = await traffic.finish();
    const drained = await diskBytesOf(directory);
    // Idempotency keys and the outcomes of transactions are kept for up to a day.
    clock.step(DAY_MS);
    const left = await shrunk(directory, signal);

    const peak = readings.disk.reduce((most, { value }) => Math.max(most, value), drained);
    const space = `disk: ${mib(peak)} at most, and ${mib(left)} after the drain and a day on the broker's clock`;
    const findings = [
      trendOf(MEMORY, readings.memory, soakMs),
      trendOf(DESCRIPTORS, readings.descriptors, soakMs),
      trendOf(LATENESS, readings.lateness, soakMs),
      { line: space, flat: left <= EMPTY_BYTES_MAX },
    ];
    const grown = findings.filter(({ flat }) => !flat).map(({ line }) => `grew: ${line}`);
    return { faults: {}, checked, problems: [...problems, ...grown], remarks: findings.map(({ line }) => line) };
  } finally {
    clearTimeout(timer);
    over.abort();
    forget();
    await traffic.close();
  }
}

async function shrunk(directory: string, signal: AbortSignal): Promise<number> {
  for (const deadlineMs = performance.now() + TIDY_MS_MAX; ; await rest(500, signal)) {
    signal.throwIfAborted();
    const bytes = await diskBytesOf(directory);
    if (bytes <= EMPTY_BYTES_MAX || performance.now() > deadlineMs) return bytes;
  }
}

export const soak: Scenario = {
  name: 'soak',
  run: (context) => withSteppedTarry(context.signal, (server, clock) => endure(context, server, clock)),
};
