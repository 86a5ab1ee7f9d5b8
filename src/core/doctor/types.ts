/* What `Doctor` gives. All of it is plain JSON. */

/** Programs match on these, so they never change. */
export const ADVISORY_CODES = [
  'ttl-without-dead-letter',
  'consumer-on-waiting-queue',
  'temporary-waiting-queue',
  'expires-before-ttl',
  'dead-letter-exchange-missing',
  'dead-letter-unroutable',
  'dead-letter-cycle',
  'misspelt-argument',
  'queue-missing',
  'x-delay-ignored',
  'client-clock-off',
  'node-clock-off',
  'delay-bypassed',
  'records-missed',
] as const;

export type AdvisoryCode = (typeof ADVISORY_CODES)[number];

export interface Subject {
  readonly kind: 'queue' | 'exchange' | 'user' | 'node';
  readonly name: string;
}

/** A warning about a set-up that is legal but probably a mistake. A subject has at most one of each code. */
export interface Advisory {
  readonly code: AdvisoryCode;
  readonly subject: Subject;
  /** Each is one or two whole sentences. */
  readonly explanation: string;
  readonly remedy: string;
  /** For one that was seen in traffic: when it last was, to the minute, in epoch milliseconds. */
  readonly seenAt?: number | undefined;
}

export function identityOfAdvisory({ code, subject }: Pick<Advisory, 'code' | 'subject'>): string {
  return `${code} ${subject.kind} ${subject.name}`;
}
