import type { Call, Operation, ResultOf } from '../api/operations.ts';
import type { Settled } from '../api/types.ts';
import { TarryError } from './errors.ts';
import type { Transport } from './transport.ts';
import { backOffMs, sleep } from './waiting.ts';

/**
 * The changes that may be repeated when an attempt may have taken effect. Any call may be repeated if it is known to
 * have changed nothing.
 *
 * The others could do harm. A key may name a newer message by then, and an id may be back as a retry, to be moved or
 * released again. A purge, a deletion or a job would take what has come since, and a receive would lease more.
 */
const REPEATABLE: ReadonlySet<Operation> = new Set<Operation>([
  // The idempotency key makes the broker give its first answer again.
  'schedule',
  'scheduleBatch',
  // Twice is the same as once.
  'declareQueue',
  'declareExchange',
  'bind',
  'putTopic',
  'putGroup',
  'putSchedule',
  'pauseSchedule',
  'resumeSchedule',
  'stopJob',
  'extend',
  'extendInGroup',
  // The broker remembers how the transaction ended.
  'commitById',
  'rollbackById',
  'putUser',
  'putPermission',
  'putVhost',
  'putPolicy',
  'putTracing',
  'changeLimits',
  'pauseRelease',
  'resumeRelease',
  'setReleaseRate',
  // These name one thing and remove it. Finding it gone proves nothing, as the earlier attempt may be why.
  'cancelById',
  'ack',
  'nack',
  'ackInGroup',
  'nackInGroup',
  'revokeToken',
]);

const TRANSIENT_STATUS: ReadonlySet<number | undefined> = new Set([408, 429, 502, 503, 504]);

export function withRetries(transport: Transport, retries: number): Transport {
  return { send: (call) => sendWithRetries(transport, retries, call), close: () => transport.close() };
}

async function sendWithRetries<O extends Operation>(
  transport: Transport,
  retries: number,
  call: Call<O>,
): Promise<ResultOf<O>> {
  /** The first failure that left the outcome unknown. Only a full success takes the doubt away. */
  let doubt: TarryError | undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      const result = await transport.send(call);
      if (doubt && settlesOnlySome(call, result)) break;
      return result;
    } catch (error) {
      if (!(error instanceof TarryError) || call.signal?.aborted) throw error;
      if (error.outcomeUnknown) doubt ??= error;
      const safe = !doubt || REPEATABLE.has(call.operation);
      if (!safe || !isTransient(error) || attempt > retries) throw doubt ?? error;
    }
    await sleep(backOffMs(attempt), call.signal);
  }
  throw doubt;
}

function isTransient({ code, status }: TarryError): boolean {
  return code === 'connection-failed' || code === 'timeout' || TRANSIENT_STATUS.has(status);
}

function settlesOnlySome({ operation }: Call, result: unknown): boolean {
  return /^n?ack(InGroup)?$/.test(operation) && (result as Settled).stale.length > 0;
}
