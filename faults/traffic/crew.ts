import { once, setMaxListeners } from 'node:events';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { connect, type Tarry, TarryError } from '../../src/client/index.ts';
import { follow } from '../../src/client/waiting.ts';
import { messageOf } from '../../src/core/errors.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { fork, type Random } from '../random.ts';
import { CALL_MS_MAX, type Client, rest, Unexpected, type Visit } from './client.ts';
import type { Endpoints } from './nodes.ts';

const RETRY_MS = 50;
/** Refusals that a sound broker gives this traffic. */
const EXPECTED_STATUS: ReadonlySet<number> = new Set([408, 429]);

export interface CrewOptions {
  readonly ledger: Ledger;
  readonly random: Random;
  readonly perSecond: number;
  readonly bodyBytesMax: number;
}

interface Node {
  readonly endpoints: Endpoints;
  readonly tarry: Tarry;
  readonly gone: AbortController;
}

export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Keeps clients at work on whichever brokers there are. */
export class Crew {
  /** Why the latest visit failed, for a report that nothing moves. */
  lastFailure = 'none';
  readonly #options: CrewOptions;
  #nodes: readonly Node[] = [];
  #moved = sharedController();
  #nextTurnMs = 0;

  constructor(options: CrewOptions) {
    this.#options = options;
  }

  /** Clients are cut off from the nodes that are not named again. */
  point(all: readonly Endpoints[]): void {
    const before = this.#nodes;
    this.#nodes = all.map((endpoints) => before.find((node) => isSame(node.endpoints, endpoints)) ?? open(endpoints));
    for (const node of before) if (!this.#nodes.includes(node)) node.gone.abort();
    this.#moved.abort();
    this.#moved = sharedController();
  }

  /** Runs the client again and again, until `stop`. */
  async keep(client: Client, stop: AbortSignal): Promise<void> {
    const random = fork(this.#options.random);
    while (!stop.aborted) {
      const moved = this.#moved.signal;
      if (this.#nodes.length > 0) await this.#visit(client, random.pick(this.#nodes), random, stop);
      const wake = new AbortController();
      const forget = [follow(wake, stop), follow(wake, moved)];
      await rest(RETRY_MS, wake.signal);
      for (const each of forget) each();
    }
  }

  /** Runs the task until it succeeds. Undefined if `stop` came first. */
  async insist<T>(task: (visit: Visit) => Promise<T>, stop: AbortSignal): Promise<T | undefined> {
    const done = new AbortController();
    const forget = follow(done, stop);
    let result: T | undefined;
    await this.keep(async (visit) => {
      result = await task(visit);
      done.abort();
    }, done.signal);
    forget();
    return result;
  }

  async #visit(client: Client, { endpoints, tarry, gone }: Node, random: Random, stop: AbortSignal): Promise<void> {
    const { ledger, bodyBytesMax } = this.#options;
    const [leave, cut] = [sharedController(), sharedController()];
    const forget = [follow(leave, stop), follow(leave, cut.signal), follow(cut, gone.signal)];
    // A broker that is frozen must not keep a client from leaving.
    void once(leave.signal, 'abort').then(() => rest(CALL_MS_MAX, cut.signal).then(() => cut.abort()));
    const turn = (messages: number): Promise<boolean> => this.#turn(messages, leave.signal);
    try {
      const signals = { leave: leave.signal, cut: cut.signal };
      await client({ ledger, random, node: endpoints, tarry, bodyBytesMax, turn, ...signals });
    } catch (error) {
      if (!leave.signal.aborted) this.lastFailure = messageOf(error);
      if (isUnexpected(error)) ledger.report('unexpected', messageOf(error));
    } finally {
      cut.abort();
      for (const each of forget) each();
    }
  }

  async #turn(messages: number, leave: AbortSignal): Promise<boolean> {
    const nowMs = performance.now();
    const startMs = Math.max(nowMs, this.#nextTurnMs);
    const costMs = (1000 * messages) / this.#options.perSecond;
    this.#nextTurnMs = startMs + costMs;
    if (startMs > nowMs) await rest(startMs - nowMs, leave);
    if (leave.aborted) this.#nextTurnMs -= costMs;
    return !leave.aborted;
  }
}

function open(endpoints: Endpoints): Node {
  const tarry = connect(`http://guest:guest@${LOOPBACK}:${endpoints.httpPort}`, { retries: 0, timeoutMs: CALL_MS_MAX });
  return { endpoints, tarry, gone: sharedController() };
}

function isSame(a: Endpoints, b: Endpoints): boolean {
  return a.amqpPort === b.amqpPort && a.httpPort === b.httpPort;
}

function isUnexpected(error: unknown): boolean {
  if (!(error instanceof TarryError))
    return error instanceof Unexpected || error instanceof TypeError || error instanceof ReferenceError;
  return error.status !== undefined && error.status < 500 && !EXPECTED_STATUS.has(error.status);
}
