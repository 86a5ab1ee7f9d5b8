import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const START_MS_MAX = 120_000;
const STOP_MS_MAX = 30_000;
const TAIL_LINES = 20;

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface SpawnOptions {
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Keeps the terminal's Ctrl-C from it, for an owner that has to talk to it before stopping it. */
  readonly detached?: boolean | undefined;
}

/** A server that runs as a child of this process. */
export class ServerProcess {
  /** Settles once its output has been read to the end. */
  readonly exited: Promise<Exit>;
  /** Where signals go. Set it to the server's own id if the command only wraps the server. */
  pid: number | undefined;
  readonly #child: ChildProcess;
  readonly #tail: string[] = [];
  readonly #listeners = new Set<(line: string) => void>();

  constructor(command: string, args: readonly string[], { env, detached = false }: SpawnOptions = {}) {
    const child = spawn(command, args, { env, detached, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#child = child;
    this.pid = child.pid;
    child.on('error', (error) => this.#read(error.message));
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', (line) => this.#read(line));
    this.exited = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal })));
  }

  /** Reports each line of standard output and standard error from now on. */
  onLine(listener: (line: string) => void): void {
    this.#listeners.add(listener);
  }

  /** The first value that `recognise` makes of a line. Fails, with the last output, if the server ends first. */
  ready<T>(recognise: (line: string) => T | undefined, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const fail = (what: string): void => {
        settle();
        reject(new Error([`${this.#child.spawnfile} ${what}`, ...this.#tail].join('\n')));
      };
      const listener = (line: string): void => {
        const value = recognise(line);
        if (value === undefined) return;
        settle();
        resolve(value);
      };
      const abort = (): void => fail('was still starting');
      const timer = setTimeout(fail, START_MS_MAX, `was not ready after ${START_MS_MAX / 1000} s`);
      const settle = (): void => {
        clearTimeout(timer);
        this.#listeners.delete(listener);
        signal?.removeEventListener('abort', abort);
      };
      this.onLine(listener);
      signal?.addEventListener('abort', abort);
      if (signal?.aborted) abort();
      void this.exited.then((exit) => fail(`ended (${exit.signal ?? `code ${exit.code}`}) before it was ready`));
    });
  }

  /** SIGTERM, and SIGKILL if that is not enough. */
  async stop(): Promise<Exit> {
    this.#signal('SIGTERM');
    const timer = setTimeout(() => this.#signal('SIGKILL'), STOP_MS_MAX);
    return this.exited.finally(() => clearTimeout(timer));
  }

  kill(): Promise<Exit> {
    this.#signal('SIGKILL');
    return this.exited;
  }

  #signal(signal: NodeJS.Signals): void {
    // After the exit, the id may belong to another process.
    if (this.pid === undefined || this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    try {
      process.kill(this.pid, signal);
    } catch (error) {
      // A wrapper outlives its server for a moment.
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }

  #read(line: string): void {
    if (this.#tail.push(line) > TAIL_LINES) this.#tail.shift();
    for (const listener of this.#listeners) listener(line);
  }
}
