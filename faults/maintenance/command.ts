import { watch } from 'node:fs';
import { ServerProcess } from '../../bench/servers/server-process.ts';
import { TARRY_MAIN } from '../../bench/servers/tarry.ts';

export interface Ended {
  readonly killed: boolean;
  readonly code: number | null;
  readonly output: string;
  readonly tookMs: number;
}

/** Arms `fire`, and returns what disarms it. */
export type Trigger = (fire: () => void) => () => void;

export const after =
  (ms: number): Trigger =>
  (fire) => {
    const timer = setTimeout(fire, ms);
    return () => clearTimeout(timer);
  };

/** When that many names have come or gone in `directory`. A random time would hardly ever fall between two renames. */
export const atRename =
  (directory: string, count: number): Trigger =>
  (fire) => {
    let seen = 0;
    const watcher = watch(directory, (event) => event === 'rename' && ++seen === count && fire());
    return () => watcher.close();
  };

/** Runs a command of the built `tarry`. `kill` may end it with SIGKILL. */
export async function runTarry(args: readonly string[], signal: AbortSignal, kill?: Trigger): Promise<Ended> {
  signal.throwIfAborted();
  const start = performance.now();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TARRY_'));
  const command = new ServerProcess(process.execPath, [TARRY_MAIN, ...args], { env: Object.fromEntries(inherited) });
  const lines: string[] = [];
  command.onLine((line) => lines.push(line));
  const fire = (): void => void command.kill();
  const disarm = kill?.(fire);
  signal.addEventListener('abort', fire);
  const exit = await command.exited;
  signal.removeEventListener('abort', fire);
  disarm?.();
  signal.throwIfAborted();
  const tookMs = performance.now() - start;
  return { killed: exit.signal === 'SIGKILL', code: exit.code, output: lines.join(' '), tookMs };
}

/** For a run that nothing but its kill may stop. */
export function succeeded(ended: Ended): Ended {
  if (!ended.killed && ended.code !== 0) throw new Error(`the command exited with ${ended.code}: ${ended.output}`);
  return ended;
}
