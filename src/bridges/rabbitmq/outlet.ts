import { Refusal } from '../../core/errors.ts';
import type { ContentParts } from '../../core/message/content.ts';
import type { Outgoing, Outlet, SendOutcome, SinkPlan } from '../kind.ts';
import type { Address } from './address.ts';
import { Closed } from './channel.ts';
import { Connection } from './connection.ts';
import { type Parcel, Publisher } from './publisher.ts';
import { UserIds } from './user-ids.ts';

const NACKED = 'RabbitMQ answered with a nack: a queue is full and set to reject-publish, or has failed';
/** Reply codes from here on blame what was sent, or are RabbitMQ's own faults. A shutdown has a lower one. */
const FAULT_CODE_MIN = 500;
const FAULTS_MAX = 3;

export interface OutletRules {
  readonly connectionName: string;
  /** A message is refused for good at this many. */
  readonly nacksMax: number;
  /** As RabbitMQ is to get it. Throws a `Refusal` if it has nowhere to go. */
  prepare(message: ContentParts): ContentParts;
}

/** What has gone wrong with a message that is to be sent again. */
interface Setbacks {
  readonly nacks: number;
  /** RabbitMQ closed the whole connection while this was on its way. */
  readonly faults: number;
}

const NONE: Setbacks = { nacks: 0, faults: 0 };

export function outletPlan(address: Address, rules: OutletRules): SinkPlan {
  // By id, of the latest batch alone. They outlast a connection.
  const setbacks = new Map<string, Setbacks>();
  return {
    address: address.shown,
    async open({ clock, health, signal }) {
      const blocked = (reason: string | undefined): void => {
        if (reason !== undefined) health.log.warn({}, `RabbitMQ has blocked publishing: ${reason}`);
        health.set(reason === undefined ? 'running' : 'blocked');
      };
      const connection = await Connection.open(address, { name: rules.connectionName, clock, signal, blocked });
      const publisher = new Publisher(connection);
      return new RabbitMqOutlet(publisher, new UserIds(publisher.rehearsal, health.log), rules, setbacks);
    },
  };
}

class RabbitMqOutlet implements Outlet {
  readonly ended: Promise<Error>;
  readonly #publisher: Publisher;
  readonly #userIds: UserIds;
  readonly #rules: OutletRules;
  readonly #setbacks: Map<string, Setbacks>;

  constructor(publisher: Publisher, userIds: UserIds, rules: OutletRules, setbacks: Map<string, Setbacks>) {
    this.ended = publisher.connection.ended;
    this.#publisher = publisher;
    this.#userIds = userIds;
    this.#rules = rules;
    this.#setbacks = setbacks;
  }

  async send(batch: readonly Outgoing[]): Promise<SendOutcome[]> {
    const before = batch.map(({ id }) => this.#setbacks.get(id) ?? NONE);
    const parcels: Parcel[] = [];
    for (const outgoing of batch) parcels.push(await this.#pack(outgoing));
    // After a fault they go one by one, to show whether one of them causes it.
    const groups = before.some(({ faults }) => faults > 0) ? parcels.map((parcel) => [parcel]) : [parcels];
    let blamed = new Set<Parcel>();
    for (const group of groups) {
      try {
        await this.#publisher.publish(group);
      } catch (error) {
        this.#publisher.connection.close(error as Error);
        if (error instanceof Closed && error.code >= FAULT_CODE_MIN) blamed = new Set(group);
        // The next batch must not be offered to this outlet.
        await this.ended;
        break;
      }
    }
    this.#setbacks.clear();
    return parcels.map((parcel, index) =>
      this.#outcome((batch[index] as Outgoing).id, parcel, before[index] as Setbacks, blamed.has(parcel)),
    );
  }

  async close(): Promise<void> {
    this.#publisher.connection.close();
    await this.ended;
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

  #outcome(id: string, { fate }: Parcel, before: Setbacks, blamed: boolean): SendOutcome {
    if (fate === 'confirmed') return 'sent';
    if (typeof fate === 'object') return fate;
    const nacks = before.nacks + Number(fate === 'nacked');
    const faults = before.faults + Number(blamed && !fate);
    const reason = fate ? NACKED : (this.#publisher.connection.failure as Error).message;
    if (nacks >= this.#rules.nacksMax || faults >= FAULTS_MAX) return { refused: reason };
    this.#setbacks.set(id, { nacks, faults });
    return { again: reason };
  }
}
