import { type Fields, field } from '../src/core/message/table.ts';
import type { Address } from './client/prepared-message.ts';

/** The entities that take a delayed message to a consumer. All are durable. */
export interface Route {
  /** Where messages arrive when they are due. */
  readonly queue: { readonly name: string; readonly arguments: Fields };
  /** Where they wait, if that is a queue. */
  readonly waitingQueue?: { readonly name: string; readonly arguments: Fields };
  /** Bound to `queue` by the queue's name. */
  readonly exchange?: { readonly name: string; readonly type: string; readonly arguments: Fields };
  readonly byDelay: Address;
  /** For a method that can name the due time itself. */
  readonly byInstant?: Address;
}

const QUORUM: Fields = { 'x-queue-type': field.text('quorum') };

/** Each makes a route whose names all start with `name`. */
export const DELAY_METHODS = {
  header: (name: string): Route => ({
    queue: { name, arguments: {} },
    byDelay: { exchange: '', routingKey: name, header: 'x-deliver-in' },
    byInstant: { exchange: '', routingKey: name, header: 'x-deliver-at' },
  }),

  ttl: (name: string): Route => ({
    queue: { name, arguments: QUORUM },
    waitingQueue: {
      name: `${name}.waiting`,
      arguments: {
        ...QUORUM,
        'x-dead-letter-exchange': field.text(''),
        'x-dead-letter-routing-key': field.text(name),
      },
    },
    byDelay: { exchange: '', routingKey: `${name}.waiting` },
  }),

  'x-delay': (name: string): Route => ({
    queue: { name, arguments: {} },
    exchange: { name, type: 'x-delayed-message', arguments: { 'x-delayed-type': field.text('direct') } },
    byDelay: { exchange: name, routingKey: name, header: 'x-delay' },
  }),
} as const;

export type DelayMethod = keyof typeof DELAY_METHODS;
