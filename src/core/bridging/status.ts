/* How the bridges of this node are doing. */
import { type Clock, systemClock } from '../clock.ts';
import type { SourceBatch, SourceOutcome } from '../control/source.ts';
import { deferred } from '../deferred.ts';
import { messageOf } from '../errors.ts';
import { type Log, withFields } from '../log.ts';

const ERROR_LENGTH_MAX = 500;
/** A fault that stays the same is logged this often. */
const REPEAT_MS = 60_000;

/** A store that hangs must not keep the status from being shown. */
const LAG_WAIT_MS = 2000;

/** Programs match on these, so they never change. */
export const BRIDGE_ROLES = ['front', 'sink', 'source'] as const;
/** `standby`: another node does the work. `blocked`: the far side has asked for a pause. `failing`: it is being retried. */
export const BRIDGE_STATES = ['starting', 'running', 'standby', 'blocked', 'failing'] as const;
export type BridgeRole = (typeof BRIDGE_ROLES)[number];
export type BridgeState = (typeof BRIDGE_STATES)[number];

/** Role, vhost and name tell one from another. */
export interface BridgeIdentity {
  readonly role: BridgeRole;
  /** Such as `rabbitmq`. */
  readonly kind: string;
  /** A sink's is also that of its queue. */
  readonly name: string;
  /** Undefined for the front, which serves all. */
  readonly vhost: string | undefined;
  /** Of the far side, with no secret in it. */
  readonly address: string;
}

/** Since this node started. */
export interface BridgeCounts {
  /** Confirmed by a sink's far side, or stored from a source or through the front. */
  readonly messages: number;
  readonly parked: number;
  readonly errors: number;
}

/** Each is undefined where it is not known. */
export interface Lag {
  /** Waiting in a sink's queue, or at a source's far side. */
  readonly messages?: number | undefined;
  /** How long the first of them has waited. */
  readonly ms?: number | undefined;
}

/** Plain JSON. Times are epoch milliseconds. */
export interface BridgeStatus extends BridgeIdentity {
  readonly state: BridgeState;
  readonly since: number;
  /** It stays after the bridge has recovered. */
  readonly lastError: { readonly message: string; readonly at: number } | undefined;
  readonly counts: BridgeCounts;
  readonly lag: Lag;
}

/** Where one bridge says how it is doing. Faults and recoveries are logged from here. */
export class Health {
  /** Names the bridge in every line. */
  readonly log: Log;
  /** Asked for each status. */
  lag: () => Lag | Promise<Lag> = () => ({});
  readonly #identity: BridgeIdentity;
  readonly #clock: Clock;
  readonly #counts = { messages: 0, parked: 0, errors: 0 };
  #state: BridgeState = 'starting';
  #since: number;
  #lastError: BridgeStatus['lastError'];
  #loggedAt = 0;

  constructor(identity: BridgeIdentity, clock: Clock, log: Log) {
    const { role, name, vhost, address } = identity;
    this.log = withFields(log, { [role]: name, ...(vhost !== undefined && { vhost }), address });
    this.#identity = identity;
    this.#clock = clock;
    this.#since = this.#now;
  }

  get state(): BridgeState {
    return this.#state;
  }

  /** Cheap if nothing changes. */
  set(state: Exclude<BridgeState, 'failing'>): void {
    if (state === this.#state) return;
    if (state === 'running' && this.#state === 'failing') this.log.info({}, `the ${this.#identity.role} works again`);
    this.#enter(state);
  }

  /** The error's message is shown, so it must hold no secret. */
  failed(error: unknown): void {
    const message = messageOf(error).slice(0, ERROR_LENGTH_MAX);
    const at = this.#now;
    if (this.#state !== 'failing' || message !== this.#lastError?.message || at >= this.#loggedAt + REPEAT_MS) {
      this.log.warn({}, `the ${this.#identity.role} has failed, and will try again: ${message}`);
      this.#loggedAt = at;
    }
    this.#lastError = { message, at };
    this.#counts.errors++;
    if (this.#state !== 'failing') this.#enter('failing');
  }

  count(what: 'messages' | 'parked', more: number): void {
    this.#counts[what] += more;
  }

  /** Counts a source's batch. A cancel is no message. */
  took({ items }: SourceBatch, outcome: SourceOutcome): void {
    if (!('refused' in outcome)) return;
    this.count('messages', items.filter((item) => !('cancel' in item)).length - outcome.refused.length);
    this.count('parked', outcome.refused.length);
  }

  async status(): Promise<BridgeStatus> {
    const unknown = deferred<Lag>();
    const cancel = systemClock.after(LAG_WAIT_MS, () => unknown.resolve({}));
    const lag = await Promise.race([this.lag(), unknown.promise]).finally(cancel);
    const [state, since, lastError] = [this.#state, this.#since, this.#lastError];
    return { ...this.#identity, state, since, lastError, counts: { ...this.#counts }, lag };
  }

  get #now(): number {
    return Math.floor(this.#clock.now());
  }

  #enter(state: BridgeState): void {
    this.#state = state;
    this.#since = this.#now;
  }
}
