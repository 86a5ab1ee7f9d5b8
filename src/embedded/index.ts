/* `tarrymq/embedded`: a broker inside the application, behind the client's interface. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Connection } from '../client/connection.ts';
import { invalid, refuseUnknown, TarryError } from '../client/errors.ts';
import { createTarry } from '../client/tarry.ts';
import type { Tarry } from '../client/types.ts';
import { isName } from '../core/access/account-commands.ts';
import { Broker } from '../core/broker.ts';
import { type Clock, systemClock } from '../core/clock.ts';
import { watchForMistakes } from '../core/doctor/watch.ts';
import { SetupError } from '../core/errors.ts';
import { recordHistory } from '../core/history/recorder.ts';
import { NAME_BYTES_MAX } from '../core/limits.ts';
import type { Log } from '../core/log.ts';
import type { Services } from '../core/services.ts';
import { DEFAULT_DELAY_LEVELS_MS } from '../core/time/levels.ts';
import { printable } from '../printable.ts';
import { LevelStore } from '../store/level/level-store.ts';
import { type ManualClock, timelineOf } from './manual-clock.ts';
import type { Passenger } from './timeline.ts';
import { EmbeddedTransport } from './transport.ts';

export { TarryError } from '../client/errors.ts';
export type { Tarry } from '../client/types.ts';
export type { Log } from '../core/log.ts';
export { type AdvanceOptions, ManualClock } from './manual-clock.ts';

export interface EmbeddedOptions {
  /** The data directory, the same as that of `tarry serve`. Unless set, a temporary one that `close` removes. */
  data?: string | undefined;
  /** The system's unless set. */
  clock?: ManualClock | undefined;
  /** Beside `/`, which always exists. */
  vhosts?: readonly string[] | undefined;
  /** Such as a pino logger. Unless set, warnings and errors go to `console.error`. */
  log?: Log | undefined;
}

const toConsole = (fields: object, message: string): void =>
  console.error(printable(`tarry: ${message} ${JSON.stringify(fields)}`));
const CONSOLE_LOG: Log = { debug() {}, info() {}, warn: toConsole, error: toConsole };

export async function openEmbedded(options: EmbeddedOptions = {}): Promise<Tarry> {
  const { data, clock: manual, vhosts = [], log = CONSOLE_LOG, ...others } = options;
  refuseUnknown(others, 'openEmbedded');
  if (data !== undefined && (typeof data !== 'string' || data === '')) {
    throw invalid('data', 'must be the path of a directory; leave it out for a temporary one');
  }
  if (!Array.isArray(vhosts) || !vhosts.every(isName)) {
    throw invalid('vhosts', `must be a list of names, each of 1 to ${NAME_BYTES_MAX} bytes with no control character`);
  }
  const timeline = manual === undefined ? undefined : timelineOf(manual);
  const clock = timeline ?? systemClock;
  const { broker, shutDown } = await startBroker({ data, clock, log, vhosts: [...new Set(['/', ...vhosts])] });

  // The wait of a receive takes real time. Otherwise an idle worker would make a manual clock stop at each of its polls.
  const callClock: Clock = {
    now: () => clock.now(),
    at: (instant, callback) => clock.at(instant, callback),
    after: (delayMs, callback) => systemClock.after(delayMs, callback),
  };
  const transport = new EmbeddedTransport(broker, callClock, () => {
    timeline?.passengers.delete(passenger);
    return shutDown();
  });
  const connection = new Connection(transport, (delayMs, callback) => clock.after(delayMs, callback));
  const passenger: Passenger = {
    get activity() {
      return transport.activity;
    },
    idle: () => transport.idle(),
    busyQueues: () =>
      [...connection.workers].filter((worker) => worker.handlersRunning > 0).map(({ subject }) => subject),
  };
  timeline?.passengers.add(passenger);
  return createTarry(connection, '/');
}

interface BrokerSetup {
  readonly data: string | undefined;
  readonly clock: Clock;
  readonly log: Log;
  readonly vhosts: readonly string[];
}

async function startBroker(setup: BrokerSetup): Promise<{ broker: Broker; shutDown: () => Promise<void> }> {
  const { data, clock, log, vhosts } = setup;
  const closers: (() => Promise<void>)[] = [];
  const shutDown = (): Promise<void> => closers.reduceRight((before, next) => before.finally(next), Promise.resolve());
  try {
    const path = data === undefined ? await mkdtemp(join(tmpdir(), 'tarry-embedded-')) : resolve(data);
    if (data === undefined) closers.push(() => rm(path, { recursive: true, force: true }));
    const stores = [{ vhosts, open: () => LevelStore.open({ path, clock, log }) }];
    const onJoin = (services: Services): void => {
      recordHistory(services, log);
      watchForMistakes(services, log);
    };
    const broker = await Broker.start({ stores, clock, log, onJoin, delayLevelsMs: DEFAULT_DELAY_LEVELS_MS });
    closers.push(() => broker.stop());
    void broker.failed.then(({ message }) => log.error({ reason: message }, 'the embedded broker has stopped'));
    return { broker, shutDown };
  } catch (error) {
    await shutDown();
    if (!(error instanceof SetupError)) throw error;
    // The store's remedies name the flag of `tarry serve`.
    throw new TarryError('not-ready', error.message.replace('--data', 'the data option'), {
      field: 'data',
      cause: error,
    });
  }
}
