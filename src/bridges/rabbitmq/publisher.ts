/* Publishing with confirms on one connection, so that each message's fate is known. */
import { crc32 } from 'node:zlib';
import { FRAME_OVERHEAD_BYTES } from '../../amqp/codec/frames.ts';
import { deferred } from '../../core/deferred.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { Properties } from '../../core/message/properties.ts';
import { type Arrival, type Channel, Closed, type Notice } from './channel.ts';
import type { Connection } from './connection.ts';
import { Rehearsal } from './rehearsal.ts';

/** What a content header has before the properties. */
const HEADER_BYTES = FRAME_OVERHEAD_BYTES + 12;

export interface Parcel {
  readonly message: ContentParts;
  /** Stays unset if the connection ends before it is known. */
  fate?: 'confirmed' | 'nacked' | { readonly refused: string };
}

export class Publisher {
  readonly connection: Connection;
  readonly rehearsal: Rehearsal;
  #channel: Channel | undefined;
  #lastTag = 0;

  constructor(connection: Connection) {
    this.connection = connection;
    this.rehearsal = new Rehearsal(connection);
  }

  /** Sends them in order and sets their fates. Throws if the connection ends. One call at a time. */
  async publish(parcels: readonly Parcel[]): Promise<void> {
    const bytesMax = this.connection.frameMax - HEADER_BYTES;
    for (const parcel of undecided(parcels)) {
      // RabbitMQ would close the whole connection.
      const { length } = parcel.message.properties.bytes;
      if (length <= bytesMax) continue;
      parcel.fate = { refused: `its properties take ${length} bytes, and RabbitMQ's frame_max allows ${bytesMax}` };
    }
    const fitting = undecided(parcels);
    // With one message there is no doubt which was refused.
    if (fitting.length > 1) {
      const refusals = await this.rehearsal.refusals(fitting.map(({ message }) => message));
      for (const [index, refused] of refusals.entries()) if (refused) (fitting[index] as Parcel).fate = { refused };
    }
    for (const run of runsOf(undecided(fitting))) {
      if (await this.#send(run)) continue;
      // Something changed after the rehearsal. Alone, none is repeated more than once.
      for (const parcel of undecided(run)) await this.#send([parcel]);
    }
  }

  /** Whether all have their fate. If not, RabbitMQ has refused one of the others. */
  async #send(run: readonly Parcel[]): Promise<boolean> {
    const channel = await this.#open();
    const flight = new Flight(run, this.#lastTag);
    this.#lastTag += run.length;
    channel.events = { notice: (notice) => flight.notice(notice), message: (arrival) => flight.returned(arrival) };
    const unwatch = channel.onEnd(flight.landed.reject);
    for (const { message } of run) channel.publish(message, { mandatory: true });
    try {
      await this.connection.answer(flight.landed.promise);
    } catch (error) {
      if (!(error instanceof Closed && error.onlyChannel)) throw error;
      if (run.length > 1) return false;
      (run[0] as Parcel).fate = { refused: error.message };
    } finally {
      unwatch();
      channel.events = {};
    }
    return true;
  }

  async #open(): Promise<Channel> {
    if (this.#channel && !this.#channel.failure) return this.#channel;
    const channel = await this.connection.channel();
    await this.connection.answer(channel.call({ name: 'confirm.select', noWait: false }));
    this.#channel = channel;
    this.#lastTag = 0;
    return channel;
  }
}

/** The messages that await their confirms. One with no route is returned, and then confirmed. */
class Flight {
  readonly landed = deferred();
  /** By delivery tag, in order. */
  readonly #unconfirmed = new Map<number, Parcel>();
  readonly #run: readonly Parcel[];
  #byMark: Map<string, Parcel[]> | undefined;

  constructor(run: readonly Parcel[], lastTag: number) {
    this.#run = run;
    for (const [index, parcel] of run.entries()) this.#unconfirmed.set(lastTag + 1 + index, parcel);
  }

  notice(notice: Notice): void {
    if (notice.name !== 'basic.ack' && notice.name !== 'basic.nack') return;
    for (const tag of notice.multiple ? this.#unconfirmed.keys() : [notice.deliveryTag]) {
      if (tag > notice.deliveryTag) break;
      const parcel = this.#unconfirmed.get(tag);
      if (parcel) parcel.fate ??= notice.name === 'basic.ack' ? 'confirmed' : 'nacked';
      this.#unconfirmed.delete(tag);
    }
    if (this.#unconfirmed.size === 0) this.landed.resolve();
  }

  returned({ method, properties, body }: Arrival): void {
    if (method.name !== 'basic.return') return;
    this.#byMark ??= byMark(this.#run);
    const alike = body && this.#byMark.get(markOf({ ...method, properties: new Properties(properties), body }));
    const parcel = alike?.find(({ fate }) => !fate);
    // Its confirm must not be believed, and nobody knows which that is.
    if (!parcel) throw new Error('a message was returned that was not sent');
    const where = `exchange '${method.exchange}' with routing key '${method.routingKey}'`;
    parcel.fate = { refused: `${method.replyText} - no queue takes what is sent to ${where}` };
  }
}

export const undecided = (parcels: readonly Parcel[]): Parcel[] => parcels.filter(({ fate }) => !fate);

/** All that tells which message has been returned. RabbitMQ may have changed its headers. */
function markOf({ exchange, routingKey, properties, body }: ContentParts): string {
  return JSON.stringify([exchange, routingKey, properties.get('messageId'), crc32(body)]);
}

function byMark(parcels: readonly Parcel[]): Map<string, Parcel[]> {
  const groups = new Map<string, Parcel[]>();
  for (const parcel of parcels) {
    const mark = markOf(parcel.message);
    if (!groups.get(mark)?.push(parcel)) groups.set(mark, [parcel]);
  }
  return groups;
}

/** Two messages with one mark fly together only if they are the same, so that it matters not which came back. */
function runsOf(parcels: readonly Parcel[]): Parcel[][] {
  const runs: Parcel[][] = [];
  const seen = new Map<string, ContentParts>();
  for (const parcel of parcels) {
    const { message } = parcel;
    const mark = markOf(message);
    const twin = seen.get(mark);
    if (runs.length === 0 || (twin && !isSame(twin, message))) {
      runs.push([]);
      seen.clear();
    }
    seen.set(mark, message);
    runs.at(-1)?.push(parcel);
  }
  return runs;
}

function isSame(one: ContentParts, other: ContentParts): boolean {
  return one.properties.bytes.equals(other.properties.bytes) && one.body.equals(other.body);
}
