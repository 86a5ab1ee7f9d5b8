import { Listener } from '../../../amqp/listener.ts';
import type { Broker } from '../../../core/broker.ts';
import { withFields } from '../../../core/log.ts';
import { type Address, openSocket } from '../address.ts';
import { Connection } from './connection.ts';
import type { Shared } from './link.ts';
import { Warnings } from './warnings.ts';

export interface FrontOptions extends Omit<Shared, 'warnings'> {
  readonly broker: Broker;
  readonly upstream: Address;
}

/** A proxy to RabbitMQ that keeps back the messages which have a delay. */
export class FrontListener extends Listener {
  constructor(options: FrontOptions) {
    const { broker, door, health, upstream } = options;
    const log = withFields(options.log, { via: 'front' });
    const shared: Shared = { ...options, log, warnings: new Warnings(door, log) };
    super({ broker, log }, (client) => {
      try {
        return new Connection(client, openSocket(upstream), shared);
      } catch (error) {
        health.failed(error);
        return undefined;
      }
    });
  }
}
