import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Exit } from '../../bench/servers/server-process.ts';
import {
  type LogLine,
  parseLogLine,
  spawnTarry,
  type TarryAddress,
  type TarryOptions,
  tarryReady,
} from '../../bench/servers/tarry.ts';

export type StartOptions = Partial<Pick<TarryOptions, 'data' | 'store' | 'args' | 'env' | 'wrap'>>;

export interface TarryProcess extends TarryAddress {
  /** Pass it to `startTarry` again for a restart. With a `store`, it stays empty. */
  readonly data: string;
  /** Grows as the broker writes, and is complete once it has exited. */
  readonly logs: readonly LogLine[];
  readonly exited: Promise<Exit>;
  /** Sends SIGKILL and waits for the exit. */
  kill(): Promise<Exit>;
  /** Sends SIGTERM and waits for the exit. */
  stop(): Promise<Exit>;
}

/** Runs the built broker as a process until the test ends. Rejects with its output if it does not get ready. */
export async function startTarry(options: StartOptions = {}): Promise<TarryProcess> {
  const data = options.data ?? (await temporaryDirectory());
  const server = spawnTarry({ ...options, data });
  // These hooks run last first, so every broker is gone before its directory.
  onTestFinished(async () => {
    await server.kill();
  });
  const logs: LogLine[] = [];
  server.onLine((line) => logs.push(parseLogLine(line)));
  const address = await tarryReady(server);
  return { ...address, data, logs, exited: server.exited, kill: () => server.kill(), stop: () => server.stop() };
}

/** An empty directory that is removed when the test ends. */
export async function temporaryDirectory(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'tarry-test-'));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  return directory;
}
