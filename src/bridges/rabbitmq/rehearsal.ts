/*
 * RabbitMQ refuses a message by closing its channel. It does not say which one it meant, and the confirms of those
 * before it are lost, so they would have to be sent twice. A rehearsal finds the refusal beforehand: a stand-in is
 * published in a transaction and rolled back, so that RabbitMQ makes its checks and delivers nothing.
 */
import { REPLY_TO } from '../../core/access/rules.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { Properties } from '../../core/message/properties.ts';
import { field, Table } from '../../core/message/table.ts';
import { type Channel, Closed } from './channel.ts';
import type { Connection } from './connection.ts';

const NO_BODY: Buffer = Buffer.alloc(0);
/** Some types of exchange keep what they route, even in a transaction, or act on headers. */
export const INERT: Properties = Properties.of({
  headers: Table.of({ 'x-recent-history-no-store': field.boolean(true) }),
});

/** No check depends on the key at the default exchange, so one stand-in serves for all of its queues. */
export function standInKey({ exchange, routingKey }: Pick<ContentParts, 'exchange' | 'routingKey'>): string {
  return exchange === '' ? '' : routingKey;
}

export class Rehearsal {
  readonly #connection: Connection;
  #channel: Channel | undefined;
  /** The largest body that RabbitMQ has taken. */
  #bodyBytes = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** For each message, RabbitMQ's words if it would refuse it. Messages that it cannot tell apart share a stand-in. */
  async refusals(messages: readonly ContentParts[]): Promise<(string | undefined)[]> {
    const standIns = new Map<string, ContentParts>();
    const likenesses = messages.map((message) => {
      const { exchange, properties, body } = message;
      const routingKey = standInKey(message);
      const userId = properties.get('userId');
      const replyTo = properties.get('replyTo') === REPLY_TO ? REPLY_TO : undefined;
      const tried = body.length > this.#bodyBytes ? body : NO_BODY;
      const likeness = JSON.stringify([exchange, routingKey, userId, replyTo, tried.length]);
      if (!standIns.has(likeness)) {
        standIns.set(likeness, { exchange, routingKey, properties: INERT.with({ userId, replyTo }), body: tried });
      }
      return likeness;
    });
    const refused = await this.#perform([...standIns.values()]);
    return likenesses.map((likeness) => refused.get(standIns.get(likeness) as ContentParts));
  }

  async #perform(standIns: readonly ContentParts[]): Promise<Map<ContentParts, string>> {
    const refused = new Map<ContentParts, string>();
    // What follows a refusal was sent in vain, so the stride starts small again, in case there are many.
    for (let at = 0, stride = standIns.length; at < standIns.length; stride *= 2) {
      const channel = await this.#open();
      const turns = standIns.slice(at, at + stride).map((standIn) => {
        channel.publish(standIn, { mandatory: false });
        return { standIn, answered: channel.call({ name: 'tx.rollback' }) };
      });
      const follow = async (): Promise<void> => {
        for (const { standIn, answered } of turns) {
          await answered;
          this.#bodyBytes = Math.max(this.#bodyBytes, standIn.body.length);
          at++;
        }
      };
      try {
        await this.#connection.answer(follow());
      } catch (error) {
        if (!(error instanceof Closed && error.onlyChannel)) throw error;
        refused.set(standIns[at++] as ContentParts, error.message);
        stride = 1;
      }
    }
    return refused;
  }

  async #open(): Promise<Channel> {
    if (this.#channel && !this.#channel.failure) return this.#channel;
    const channel = await this.#connection.channel();
    await this.#connection.answer(channel.call({ name: 'tx.select' }));
    this.#channel = channel;
    return channel;
  }
}
