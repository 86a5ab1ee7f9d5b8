import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nowMs } from '../clock.ts';
import { diskBytesOf } from '../process-usage.ts';
import type { ServerProcess } from './server-process.ts';

export interface Site {
  /** For all its files. At a restart they are still there. */
  readonly directory: string;
  /** Takes each process as soon as it exists, to end it later. */
  own(process: ServerProcess): ServerProcess;
}

/** Starts a server's processes, and resolves when it serves. */
export type Launch<Address> = (site: Site) => Promise<Address>;

/** A temporary server that can be killed and started again on the same data. */
export class Server<Address> {
  readonly directory: string;
  readonly #launch: Launch<Address>;
  readonly #processes: ServerProcess[] = [];
  #address: Address | undefined;

  private constructor(launch: Launch<Address>, directory: string) {
    this.#launch = launch;
    this.directory = directory;
  }

  /** Lends the server to `use`. It is gone afterwards, with its data. */
  static async with<Address, T>(launch: Launch<Address>, use: (server: Server<Address>) => Promise<T>): Promise<T> {
    const server = new Server(launch, await mkdtemp(join(tmpdir(), 'tarry-bench-')));
    try {
      await server.start();
      return await use(server);
    } finally {
      // The data is thrown away, so a clean stop would only take longer.
      await server.kill();
      await rm(server.directory, { recursive: true, force: true });
    }
  }

  /** Of the latest start. */
  get address(): Address {
    return this.#address as Address;
  }

  /** Returns the milliseconds until it served. */
  async start(): Promise<number> {
    const startMs = nowMs();
    const own = (process: ServerProcess): ServerProcess => {
      this.#processes.unshift(process);
      return process;
    };
    this.#address = await this.#launch({ directory: this.directory, own });
    return nowMs() - startMs;
  }

  /** With SIGKILL. */
  async kill(): Promise<void> {
    for (const process of this.#processes.splice(0)) await process.kill();
  }

  /** Returns the milliseconds from its death until it served again. */
  async restart(): Promise<number> {
    await this.kill();
    return this.start();
  }

  diskBytes(): Promise<number> {
    return diskBytesOf(this.directory);
  }
}
