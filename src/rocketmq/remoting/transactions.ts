/* Half messages, the requests that end them, and the check-backs that are pushed to a producer. */

import { ByteWriter, Malformed } from '../../core/bytes.ts';
import type { CheckBack, HoldOptions } from '../../core/control/types.ts';
import { Refusal, Unavailable } from '../../core/errors.ts';
import { idFromNumbers, idToNumbers } from '../../core/message/id.ts';
import { quote } from '../../core/time/typed.ts';
import { FIRST_CHECK } from '../mapping.ts';
import { REQUEST } from './codes.ts';
import { PRODUCER_GROUPS_MAX, TOPIC_BYTES_MAX } from './limits.ts';
import type { Link, Reply } from './link.ts';
import { DELIVERABLE_BYTES_MAX, writeRecord } from './records.ts';
import { BROKER_NAME } from './routes.ts';
import type { Fields } from './values.ts';

const [IS_HALF, PRODUCER_GROUP] = ['TRAN_MSG', 'PGROUP'];
/** Seconds until the first check-back, as Apache's client and Alibaba's two name it. */
const FIRST_CHECK_NAMES = ['CHECK_IMMUNITY_TIME_IN_SECONDS', 'CheckImmunityTimeInSeconds', FIRST_CHECK];
const [UNKNOWN, COMMIT, ROLLBACK] = [0, 8, 12];
/** Every client has this one for its own use. */
const INNER_GROUP = 'CLIENT_INNER_PRODUCER';
/** A client has one thread for check-backs and drops what passes 2,000, so they are sent at 640 a second at most. */
const CHECKS_AT_ONCE = 64;
const BETWEEN_CHECKS_MS = 100;

/** Removes the marks of a half message, or a consumer that sent it on would begin a transaction that nobody ends. */
export function takeHold(
  properties: Map<string, string>,
  sendersGroup: string | undefined,
): (HoldOptions & { readonly producerGroup: string }) | undefined {
  if (properties.get(IS_HALF) !== 'true') return undefined;
  const producerGroup = properties.get(PRODUCER_GROUP) ?? sendersGroup;
  if (!producerGroup) throw new Malformed('a transactional message needs a producer group');
  properties.delete(IS_HALF);
  properties.delete(PRODUCER_GROUP);
  const name = FIRST_CHECK_NAMES.find((candidate) => properties.has(candidate));
  const seconds = name && properties.get(name);
  if (!seconds || seconds === '-1') return { producerGroup };
  if (!/^\d{1,9}$/.test(seconds))
    throw new Refusal('invalid-time', `${name} must be whole seconds, not ${quote(seconds)}`);
  return { producerGroup, checkAfterMs: Number(seconds) * 1000 };
}

export async function endTransaction({ session }: Link, fields: Fields): Promise<Reply> {
  const verdict = fields.integer('commitOrRollback');
  if (verdict === UNKNOWN) return {};
  if (verdict !== COMMIT && verdict !== ROLLBACK)
    throw new Malformed(`commitOrRollback must be ${UNKNOWN}, ${COMMIT} or ${ROLLBACK}, not ${verdict}`);
  const id = idFromNumbers(fields.long('tranStateTableOffset'), fields.long('commitLogOffset'));
  await session.control.resolve({ id }, verdict === COMMIT ? 'commit' : 'rollback');
  return {};
}

/** Waits for the check-backs of each producer group that a connection belongs to. */
export class CheckBacks {
  readonly #link: Link;
  readonly #loops = new Map<string, AbortController>();

  constructor(link: Link) {
    this.#link = link;
  }

  add(group: string): void {
    if (this.#loops.has(group) || group === INNER_GROUP) return;
    if (this.#loops.size >= PRODUCER_GROUPS_MAX)
      throw new Refusal('limit-exceeded', `a connection may have at most ${PRODUCER_GROUPS_MAX} producer groups`);
    const loop = new AbortController();
    this.#loops.set(group, loop);
    this.#run(group, loop.signal).catch((error) => {
      // The next heartbeat tries again, by when the user may have been given the right to write.
      if (this.#loops.get(group) === loop) this.#loops.delete(group);
      if (!(error instanceof Refusal || error instanceof Unavailable))
        this.#link.log.error({ err: error, group }, 'check-backs failed by an internal error');
    });
  }

  remove(group: string): void {
    this.#loops.get(group)?.abort();
    this.#loops.delete(group);
  }

  keepOnly(groups: readonly string[]): void {
    const kept = new Set(groups);
    for (const group of this.#loops.keys()) if (!kept.has(group)) this.remove(group);
    for (const group of kept) this.add(group);
  }

  async #run(producerGroup: string, until: AbortSignal): Promise<void> {
    const { session, outlet } = this.#link;
    while (!until.aborted) {
      // A client that is not reading leaves them to the others.
      const checks =
        outlet.room > 0 ? await session.control.checkBacks({ producerGroup, max: CHECKS_AT_ONCE, until }) : [];
      for (const check of checks) this.#push(producerGroup, check);
      if (checks.length === CHECKS_AT_ONCE || outlet.room <= 0) await this.#pause(until);
    }
  }

  #pause(until: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        cancel();
        until.removeEventListener('abort', end);
        resolve();
      };
      const cancel = this.#link.options.networkClock.after(until.aborted ? 0 : BETWEEN_CHECKS_MS, end);
      until.addEventListener('abort', end);
    });
  }

  #push(producerGroup: string, { id, content }: CheckBack): void {
    const { here, options, tell } = this.#link;
    const topic = content.exchange;
    // It came by another protocol, and no record can carry it. Left unanswered, it ends up parked.
    if (content.body.length > DELIVERABLE_BYTES_MAX || Buffer.byteLength(topic) > TOPIC_BYTES_MAX) return;
    const [queueOffset, physicalOffset] = idToNumbers(id);
    const writer = new ByteWriter(content.body.length + 512);
    const { uniqueKey } = writeRecord(writer, {
      ...{ topic, id, queueOffset, physicalOffset, message: content, queueId: 0, retries: 0, broker: here.bytes },
      storedAt: Math.floor(options.clock.now()),
      extra: { [IS_HALF]: 'true', [PRODUCER_GROUP]: producerGroup },
    });
    const offsets = { tranStateTableOffset: String(queueOffset), commitLogOffset: String(physicalOffset) };
    const fields = { ...offsets, topic, msgId: uniqueKey, transactionId: uniqueKey, bname: BROKER_NAME };
    tell(REQUEST.checkTransaction, { fields, body: writer.finish() });
  }
}
