import type { FrontDoor } from '../../../core/bridging/front.ts';
import type { Log } from '../../../core/log.ts';
import { scopedKey } from '../../../core/message/labels.ts';

const REMEMBERED_MAX = 10_000;
const IGNORED_WARNINGS_MAX = 1000;

/** Tells the operator of messages that carry a delay, and will not get it. */
export class Warnings {
  readonly #door: FrontDoor;
  readonly #log: Log;
  /** How exchanges are reached that may yet be declared as delayed, oldest first. */
  readonly #ways = new Map<string, string>();
  readonly #ignored = new Set<string>();
  /** Declarations do not wait for their advisories, which would pile up while the store is away. */
  readonly #raising = new Set<string>();

  constructor(door: FrontDoor, log: Log) {
    this.#door = door;
    this.#log = log;
  }

  /** `how` goes on from "The exchange". */
  reaches(vhost: string, exchange: string, how: string): void {
    if (this.#door.delayedType(vhost, exchange) !== undefined) {
      this.#advise(vhost, exchange, how);
      return;
    }
    const [oldest] = this.#ways.keys();
    if (this.#ways.size === REMEMBERED_MAX) this.#ways.delete(oldest as string);
    this.#ways.set(scopedKey(vhost, exchange), how);
  }

  declaredDelayed(vhost: string, exchange: string): void {
    const key = scopedKey(vhost, exchange);
    const how = this.#ways.get(key);
    this.#ways.delete(key);
    if (how !== undefined) this.#advise(vhost, exchange, how);
  }

  delayIgnored(vhost: string, exchange: string): void {
    const key = scopedKey(vhost, exchange);
    if (this.#ignored.has(key) || this.#ignored.size === IGNORED_WARNINGS_MAX) return;
    this.#ignored.add(key);
    this.#log.warn(
      { vhost, exchange },
      'a message with x-delay passed undelayed: declare its exchange as x-delayed-message through the front, or send x-deliver-in',
    );
  }

  #advise(vhost: string, name: string, how: string): void {
    const key = scopedKey(vhost, name);
    if (this.#raising.has(key)) return;
    this.#raising.add(key);
    const raised = this.#door.advise(vhost, {
      code: 'delay-bypassed',
      subject: { kind: 'exchange', name },
      explanation: `The delayed exchange ${JSON.stringify(name)} ${how}. Messages that reach it inside RabbitMQ do not pass the front, and are not delayed.`,
      remedy: 'Publish to it directly through the front, or let the messages wait in a queue with a TTL.',
    });
    void raised.then(() => this.#raising.delete(key));
  }
}
