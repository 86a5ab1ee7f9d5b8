import { deferred } from '../../core/deferred.ts';
import { messageOf, Refusal } from '../../core/errors.ts';
import type { ContentParts } from '../../core/message/content.ts';
import type { BridgeContext, Outgoing, Outlet, SendOutcome, SinkPlan } from '../kind.ts';
import type { Address } from './address.ts';
import { Closed } from './channel.ts';
import { Connection } from './connection.ts';
import { type Parcel, Publisher, undecided } from './publisher.ts';
import { UserIds } from './user-ids.ts';

const NACKED = 'RabbitMQ answered with a nack: a queue is full and set to reject-publish, or has failed';
/** Reply codes from here on blame what was sent, or are RabbitMQ's own faults. A shutdown has a lower one. */
const FAULT_CODE_MIN = 500;

export interface OutletRules {
  readonly connectionName: string;
  /** A message is refused for good at this many. */
  readonly nacksMax: number;
  /** As RabbitMQ is to get it. Throws a `Refusal` if it has nowhere to go. */
  prepare(message: ContentParts): ContentParts;
}

export function outletPlan(address: Address, rules: OutletRules): SinkPlan {
  return { address: address.shown, open: (context) => new RabbitMqOutlet(address, rules, context).connect() };
}

class RabbitMqOutlet implements Outlet {
  readonly #address: Address;
  readonly #rules: OutletRules;
  readonly #context: BridgeContext;
  readonly #ended = deferred<Error>();
  #publisher!: Publisher;
  #userIds!: UserIds;
  /** By id, of the latest batch alone. */
  #nacks = new Map<string, number>();
  #sending = false;

  constructor(address: Address, rules: OutletRules, context: BridgeContext) {
    this.#address = address;
    this.#rules = rules;
    this.#context = context;
  }

  get ended(): Promise<Error> {
    return this.#ended.promise;
  }

  async connect(): Promise<this> {
    const { clock, health, signal } = this.#context;
    const blocked = (reason: string | undefined): void => {
      if (reason !== undefined) health.log.warn({}, `RabbitMQ has blocked publishing: ${reason}`);
      health.set(reason === undefined ? 'running' : 'blocked');
    };
    const connection = await Connection.open(this.#address, {
      name: this.#rules.connectionName,
      clock,
      signal,
      blocked,
    });
    this.#publisher = new Publisher(connection);
    this.#userIds = new UserIds(this.#publisher.rehearsal, health.log);
    void connection.ended.then((error) => {
      if (!this.#sending && connection === this.#publisher.connection) this.#ended.resolve(error);
    });
    return this;
  }

  async send(batch: readonly Outgoing[]): Promise<SendOutcome[]> {
    const parcels: Parcel[] = [];
    let failure: unknown;
    this.#sending = true;
    try {
      for (const outgoing of batch) parcels.push(await this.#pack(outgoing));
      await this.#publish(parcels);
    } catch (error) {
      failure = error;
    }
    this.#sending = false;
    failure ??= this.#publisher.connection.failure;
    if (failure) this.#ended.resolve(failure as Error);

    const before = this.#nacks;
    this.#nacks = new Map();
    return batch.map(({ id }, index) => {
      const fate = parcels[index]?.fate;
      if (fate === undefined) return { again: messageOf(failure) };
      if (fate !== 'nacked') return fate === 'confirmed' ? 'sent' : fate;
      const nacks = (before.get(id) ?? 0) + 1;
      if (nacks >= this.#rules.nacksMax) return { refused: NACKED };
      this.#nacks.set(id, nacks);
      return { again: NACKED };
    });
  }

  async close(): Promise<void> {
    const { connection } = this.#publisher;
    connection.close();
    await connection.ended;
  }

  async #pack({ id, message: given }: Outgoing): Promise<Parcel> {
    try {
      const message = await this.#userIds.keptIfAllowed(this.#rules.prepare(given));
      if (message.properties.get('messageId')) return { message };
      return { message: { ...message, properties: message.properties.with({ messageId: id }) } };
    } catch (error) {
      if (error instanceof Refusal) return { message: given, fate: { refused: error.message } };
      throw error;
    }
  }

  /** Some messages make RabbitMQ close the whole connection, such as one for a stream whose filter value is no text. */
  async #publish(parcels: readonly Parcel[]): Promise<void> {
    if (!(await this.#faultIn(parcels))) return;
    for (const parcel of undecided(parcels)) {
      const fault = await this.#faultIn([parcel]);
      if (fault) parcel.fate ??= { refused: `${fault} - RabbitMQ closed the connection at this message; see its log` };
    }
  }

  /** Publishes them, and connects again after a fault. If that fails too, no message is to blame, and it throws. */
  async #faultIn(parcels: readonly Parcel[]): Promise<string | undefined> {
    try {
      await this.#publisher.publish(parcels);
      return undefined;
    } catch (error) {
      if (!(error instanceof Closed && error.code >= FAULT_CODE_MIN)) throw error;
      await this.connect();
      return error.message;
    }
  }
}
