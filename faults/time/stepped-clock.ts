import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Server } from '../../bench/servers/server.ts';
import { spawnTarry, type TarryAddress } from '../../bench/servers/tarry.ts';
import { type Endpoints, endpointsOf, TRAFFIC_ARGS } from '../traffic/traffic.ts';

export type TarryServer = Server<TarryAddress & Endpoints>;

/** Runs in the broker before its own code, which reads the wall clock only through `Date.now`. */
const preloadFor = (path: string): string => `
  import { openSync, readSync } from 'node:fs';
  const [file, offset, real] = [openSync(${JSON.stringify(path)}), new Float64Array(1), Date.now];
  Date.now = () => (readSync(file, offset, 0, 8, 0), real() + offset[0]);`;

/** A wall clock for a real broker, which can be set while that runs. Elapsed time is left alone, as by `date -s`. */
export class SteppedClock {
  /** For the broker's process. */
  readonly env: NodeJS.ProcessEnv;
  readonly #path: string;
  #offsetMs = 0;
  #offsetMsMax = 0;

  /** The broker finds the clock's offset in that file. */
  constructor(path: string) {
    this.#path = path;
    this.env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(preloadFor(path))}` };
    writeFileSync(path, new Float64Array(1));
  }

  readonly now = (): number => Date.now() + this.#offsetMs;

  step(byMs: number): void {
    this.#offsetMs += byMs;
    this.#offsetMsMax = Math.max(this.#offsetMsMax, this.#offsetMs);
    writeFileSync(this.#path, Float64Array.of(this.#offsetMs), { flag: 'r+' });
  }

  /** Undoes the steps back. */
  catchUp(): void {
    this.step(this.#offsetMsMax - this.#offsetMs);
  }
}

/** Lends `use` a broker on the embedded store, with its clock. */
export function withSteppedTarry<T>(
  signal: AbortSignal,
  use: (server: TarryServer, clock: SteppedClock) => Promise<T>,
): Promise<T> {
  let clock: SteppedClock;
  return Server.with(
    ({ directory, own }) => {
      clock ??= new SteppedClock(join(directory, 'offset'));
      const options = { data: join(directory, 'data'), args: TRAFFIC_ARGS, env: clock.env, detached: true };
      return endpointsOf(own(spawnTarry(options)), signal);
    },
    (server) => use(server, clock),
  );
}
