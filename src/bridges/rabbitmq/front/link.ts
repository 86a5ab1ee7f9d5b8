import type { Link as AmqpLink } from '../../../amqp/link.ts';
import type { FrontDoor } from '../../../core/bridging/front.ts';
import type { Health } from '../../../core/bridging/status.ts';
import type { Clock } from '../../../core/clock.ts';
import type { Log } from '../../../core/log.ts';
import type { Exchanges } from './exchanges.ts';
import type { BlockedNotices } from './notices.ts';
import type { Permits } from './permits.ts';
import type { Warnings } from './warnings.ts';
import type { Wire } from './wire.ts';

/** What all connections have in common. */
export interface Shared {
  readonly door: FrontDoor;
  readonly health: Health;
  readonly warnings: Warnings;
  /** For heartbeats and deadlines. */
  readonly clock: Clock;
  readonly log: Log;
  readonly handshakeTimeoutMs: number;
}

/** What a channel has of its connection. */
export interface Link
  extends Pick<Shared, 'door' | 'health' | 'log'>,
    Pick<AmqpLink, 'waiting' | 'unfinished' | 'fail'> {
  readonly vhost: string;
  readonly user: string;
  readonly client: Wire;
  readonly upstream: Wire;
  readonly exchanges: Exchanges;
  readonly permits: Permits;
  /** Undefined if the client does not want them. */
  readonly notices: BlockedNotices | undefined;
  /** Counts the replies that the front waits for from RabbitMQ. */
  asking(change: number): void;
}
