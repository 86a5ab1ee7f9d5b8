import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ServerProcess } from '../../bench/servers/server-process.ts';
import { parseLogLine, spawnTarry } from '../../bench/servers/tarry.ts';
import { abortable } from '../../src/client/waiting.ts';
import type { Verdict } from '../ledger/findings.ts';
import { endpointsOf, TRAFFIC_ARGS, Traffic, type TrafficOptions } from '../traffic/traffic.ts';
import { MOMENTS, type MomentName } from './moments.ts';

export interface Rounds extends TrafficOptions {
  /** A kill for each. */
  readonly moments: readonly MomentName[];
  /** The entry point of another build. */
  readonly main?: string | undefined;
  onKill?(doing: string): void;
}

const ERRORS_MAX = 3;

/** Starts a broker on a new store, and kills and restarts it under traffic. Fails if it ends by itself. */
export async function killRepeatedly({ moments, main, onKill, ...options }: Rounds): Promise<Verdict> {
  const { random, signal } = options;
  const data = await mkdtemp(join(tmpdir(), 'tarry-kills-'));
  const traffic = new Traffic(options);
  const errors: string[] = [];

  const live = async <T>(task: (ready: Promise<void>, over: AbortSignal) => Promise<T>): Promise<T> => {
    const server = spawnTarry({ data, main, args: TRAFFIC_ARGS, detached: true });
    const over = new AbortController();
    const ready = endpointsOf(server, signal).then((node) => traffic.point([node]));
    server.onLine((line) => void (isError(line) && errors.length < ERRORS_MAX && errors.push(line)));
    try {
      const died = ready.then(() => deathOf(server, errors));
      return await abortable(Promise.race([task(ready, over.signal), died]), signal);
    } finally {
      await server.kill();
      over.abort();
      traffic.point([]);
    }
  };

  try {
    for (const name of moments) {
      // Before the start, so that no sender gets in.
      if (name === 'afterDrain') await traffic.pause('senders');
      const doing = await live((ready, over) => MOMENTS[name]({ data, random, traffic, ready, over }));
      onKill?.(doing);
      traffic.resume();
    }
    const verdict = await live((ready) => ready.then(() => traffic.finish()));
    return { ...verdict, problems: [...verdict.problems, ...errors.map((line) => `the broker logged ${line}`)] };
  } finally {
    await traffic.close();
    await rm(data, { recursive: true, force: true });
  }
}

function isError(line: string): boolean {
  const { level } = parseLogLine(line);
  return level === 'error' || level === 'fatal' || !line.startsWith('{');
}

async function deathOf(server: ServerProcess, errors: readonly string[]): Promise<never> {
  const { signal, code } = await server.exited;
  throw new Error([`the broker ended by itself (${signal ?? `code ${code}`})`, ...errors].join('\n'));
}
