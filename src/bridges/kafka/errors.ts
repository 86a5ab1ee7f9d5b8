import { protocolErrors, protocolErrorsCodesById } from '@platformatic/kafka';
import { messageOf } from '../../core/errors.ts';

/** A fault of Kafka or of the way there, as opposed to one of the store. */
export class KafkaError extends Error {
  override readonly name = 'KafkaError';
}

/** Such as `NOT_LEADER_OR_FOLLOWER`, or `NONE`. */
export function errorName(code: number): string {
  return code === 0 ? 'NONE' : (protocolErrorsCodesById[code] ?? `error ${code}`);
}

export function describeCode(code: number, serverWords?: string | null): string {
  const name = errorName(code);
  const words = serverWords || protocolErrors[name]?.message;
  return words ? `${name}: ${words}` : name;
}

export function requireNoError(code: number, what: string): void {
  if (code !== 0) throw new KafkaError(`${what}: ${describeCode(code)}`);
}

/** The library's own message is general, and the reason lies in its causes. */
export function describeError(error: unknown): string {
  const { cause, errors } = error as Partial<AggregateError>;
  if (errors?.[0]) return describeError(errors[0]);
  const own = messageOf(error);
  return cause ? `${own.replace(/\.$/, '')}: ${describeError(cause)}` : own;
}
