/* What only the broker can tell about a file, asked before the first row is sent. */
import type { MessageInput } from '../../api/types.ts';
import { hasCode } from '../../client/errors.ts';
import type { Tarry } from '../../client/index.ts';
import { quote } from '../../core/time/typed.ts';
import { Failure, failureOf } from '../failure.ts';
import { count, UNLESS_HIDDEN } from '../words.ts';
import type { Addressed } from './mapper.ts';
import { withLine } from './send.ts';

const PROBES_MAX = 5000;
const NAMES_SHOWN_MAX = 5;

/**
 * Always refused, since no queue has an empty name, and the user may not even be allowed to try. A batch is all or
 * nothing and its first fault is the one reported, so one that ends with this has the messages before it judged by the
 * broker, and stores none.
 */
const UNROUTABLE: MessageInput = { exchange: '', routingKey: '', mandatory: true };

interface Probe {
  readonly line: number | undefined;
  readonly vhost: string;
  readonly queue: string | undefined;
  /** What the broker could refuse in the row. A restored message has none: its lane needs no destination. */
  readonly message: MessageInput | undefined;
}

/** Keeps one probe for each kind of row that the broker could answer differently. */
export class Destinations {
  readonly #probes = new Map<string, Probe>();
  #overflowed = false;

  add({ line, vhost, message }: Addressed): void {
    const { queue, exchange, routingKey, topic, level, hold, userId, mandatory, headers, restore } = message;
    const route = mandatory ? { mandatory, routingKey, headers } : undefined;
    // A typed topic judges a row by whether it is held or timed, and every row is timed.
    const ofTopic =
      topic === undefined ? undefined : { topic, hold: hold && {}, delay: level === undefined ? 0 : undefined };
    const doubtful = restore ? undefined : { queue, exchange, level, userId, ...ofTopic, ...route };
    const kind = JSON.stringify([vhost, queue, doubtful]);
    if (this.#probes.has(kind)) return;
    if (this.#probes.size >= PROBES_MAX) this.#overflowed = true;
    else this.#probes.set(kind, { line, vhost, queue, message: doubtful });
  }

  /** Throws what would stop the import half way, and returns warnings. */
  async check(client: Tarry, signal: AbortSignal): Promise<string[]> {
    const all = [...this.#probes.values()];
    const missing = new Set<string>();
    for (const vhost of new Set(all.map((probe) => probe.vhost))) {
      const probes = all.filter((probe) => probe.vhost === vhost);
      try {
        for (const name of await missingQueues(client.withVhost(vhost), probes, signal)) {
          missing.add(vhost === '/' ? quote(name) : `${quote(name)} in ${quote(vhost)}`);
        }
        await tryOut(client.withVhost(vhost), probes, signal);
      } catch (error) {
        failBeforeSending(error);
      }
    }
    return [
      ...(missing.size > 0 ? [aboutMissing([...missing])] : []),
      ...(this.#overflowed ? [`only the first ${count(PROBES_MAX)} destinations were checked`] : []),
    ];
  }
}

export function failBeforeSending(error: unknown): never {
  const { code, message, details } = failureOf(error);
  throw new Failure(code, `${message}; nothing was sent`, details);
}

async function missingQueues(client: Tarry, probes: readonly Probe[], signal: AbortSignal): Promise<string[]> {
  const declared = new Set((await client.queues.list({ signal })).map(({ name }) => name));
  return probes.flatMap(({ queue }) => (queue === undefined || declared.has(queue) ? [] : [queue]));
}

async function tryOut(client: Tarry, probes: readonly Probe[], signal: AbortSignal): Promise<void> {
  const asked = probes.flatMap(({ line, message }) => (message ? [{ line, message }] : []));
  try {
    await client.scheduleBatch([...asked.map(({ message }) => message), UNROUTABLE], { signal });
  } catch (error) {
    const isRefused = hasCode(error, 'no-route') || hasCode(error, 'access-refused');
    if (!isRefused || !error.field?.startsWith(`messages[${asked.length}]`)) throw withLine(error, asked);
  }
}

function aboutMissing(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN_MAX ? ` and ${count(names.length - NAMES_SHOWN_MAX)} more` : '';
  const which = `${names.slice(0, NAMES_SHOWN_MAX).join(', ')}${more}`;
  return `there is no queue ${which}; declare it before its messages are due, or they will be parked${UNLESS_HIDDEN}`;
}
