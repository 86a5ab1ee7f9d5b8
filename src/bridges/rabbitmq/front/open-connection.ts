import type { Frame } from '../../../amqp/codec/frames.ts';
import { AmqpError } from '../../../amqp/errors.ts';
import { countUnfinished } from '../../../amqp/unfinished.ts';
import { BODY_BYTES_MAX } from '../../../core/limits.ts';
import { withFields } from '../../../core/log.ts';
import { Channel } from './channel.ts';
import { Exchanges } from './exchanges.ts';
import { methodIn, nameOf } from './frames.ts';
import type { Handshake } from './handshake.ts';
import type { Link, Shared } from './link.ts';
import { BlockedNotices } from './notices.ts';
import type { Relay } from './relay.ts';
import { SideChannel } from './side-channel.ts';

/** The channels of a connection that RabbitMQ has let into a vhost. */
export class OpenConnection {
  readonly #link: Link;
  readonly #side: SideChannel;
  /** One that has closed stays until its number is used again. */
  readonly #channels = new Map<number, Channel>();
  #asking = 0;

  constructor(relay: Relay, handshake: Handshake, shared: Shared & Pick<Link, 'fail'>) {
    const { toClient: client, toUpstream: upstream, intake } = relay;
    const { vhost = '', user } = handshake;
    const frameMax = handshake.frameMax || BODY_BYTES_MAX;
    client.frameMax = frameMax;
    upstream.frameMax = frameMax;
    intake.reader.frameMax = frameMax;
    this.#side = new SideChannel(handshake.sideChannel, upstream, shared.clock, relay.reviewUpstream);
    const exchanges = new Exchanges(vhost, this.#side, shared);
    const { door, health, fail } = shared;
    this.#link = {
      ...{ door, health, fail, vhost, user, client, upstream, exchanges },
      log: withFields(shared.log, { vhost, user }),
      permits: exchanges.permits,
      notices: handshake.wantsBlockedNotices ? new BlockedNotices(client) : undefined,
      waiting: (change) => intake.waiting(change),
      unfinished: countUnfinished(),
      asking: (change) => {
        this.#asking += change;
        relay.reviewUpstream();
      },
    };
  }

  get isAsking(): boolean {
    return this.#asking > 0 || this.#side.isWaiting;
  }

  fromClient(frame: Frame): void {
    const id = frame.channel;
    const channel = this.#channels.get(id);
    if (id >= this.#side.id)
      throw new AmqpError('NOT_ALLOWED', `channel ${id} is above channel_max, ${this.#side.id - 1}`);
    if (nameOf(frame) === 'channel.open') {
      if (channel && !channel.mayBeReopened) throw new AmqpError('CHANNEL_ERROR', `channel ${id} is open already`);
      this.#channels.set(id, new Channel(id, this.#link));
      this.#link.upstream.pass(frame);
    } else if (channel) channel.fromClient(frame);
    else this.#link.upstream.pass(frame);
  }

  fromUpstream(frame: Frame): void {
    const channel = this.#channels.get(frame.channel);
    if (channel) channel.fromUpstream(frame);
    else if (frame.channel === this.#side.id) this.#side.receive(frame);
    else this.#link.client.pass(frame);
  }

  /** Takes RabbitMQ's `connection.blocked` or `connection.unblocked`. */
  notice(frame: Frame): void {
    const method = methodIn<'connection.blocked' | 'connection.unblocked'>(frame);
    this.#link.notices?.set(this, 'reason' in method ? method.reason : undefined);
  }

  async settled(): Promise<void> {
    await Promise.all(Array.from(this.#channels.values(), (channel) => channel.settled()));
  }

  /** RabbitMQ will say nothing more. */
  end(): void {
    for (const channel of this.#channels.values()) channel.abandon();
    this.#side.end();
    this.#link.exchanges.end();
  }
}
