/*
 * The handshake is between the client and RabbitMQ. The front listens in, and changes two things:
 * it keeps one channel for itself, and it lets no login through that RabbitMQ would grant to Tarry and not to the client.
 */
import type { Socket } from 'node:net';
import type { Frame } from '../../../amqp/codec/frames.ts';
import type { Method } from '../../../amqp/codec/methods.ts';
import { AmqpError } from '../../../amqp/errors.ts';
import { credentialsOf } from '../../../amqp/handshake.ts';
import { GUEST } from '../../../core/access/accounts.ts';
import { isLoopback } from '../../../core/loopback.ts';
import { methodIn, nameOf } from './frames.ts';

/** Those whose user can be read. EXTERNAL would log the client in with Tarry's certificate. */
const MECHANISMS: readonly string[] = ['PLAIN', 'AMQPLAIN', 'ANONYMOUS'];
/** What a `channel_max` of 0 stands for. */
const CHANNELS_POSSIBLE = 65_535;

export class Handshake {
  user = '';
  /** Known once the client has asked to open it. */
  vhost: string | undefined;
  wantsBlockedNotices = false;
  /** 0 is no limit. */
  frameMax = 0;
  heartbeatSeconds = 0;
  sideChannel = 0;
  readonly #client: Socket;
  readonly #upstream: Socket;
  #upstreamChannelMax = CHANNELS_POSSIBLE;

  constructor(client: Socket, upstream: Socket) {
    this.#client = client;
    this.#upstream = upstream;
  }

  /** Returns what to send in the frame's place, if anything. */
  fromUpstream(frame: Frame): Method | undefined {
    const name = nameOf(frame);
    if (name === 'connection.start') {
      const start = methodIn<typeof name>(frame);
      const offered = start.mechanisms.toString().split(' ');
      return { ...start, mechanisms: Buffer.from(offered.filter((one) => MECHANISMS.includes(one)).join(' ')) };
    }
    if (name !== 'connection.tune') return undefined;
    const tune = methodIn<typeof name>(frame);
    this.#upstreamChannelMax = tune.channelMax || CHANNELS_POSSIBLE;
    return { ...tune, channelMax: Math.max(1, this.#upstreamChannelMax - 1) };
  }

  /** Returns what to send in the frame's place, if anything. */
  fromClient(frame: Frame): Method | undefined {
    const name = nameOf(frame);
    if (name === 'connection.start-ok') this.#logIn(methodIn<typeof name>(frame));
    else if (name === 'connection.tune-ok') return this.#tune(methodIn<typeof name>(frame));
    else if (name === 'connection.open') this.vhost = methodIn<typeof name>(frame).vhost;
    return undefined;
  }

  #logIn(start: Method<'connection.start-ok'>): void {
    if (!MECHANISMS.includes(start.mechanism)) {
      throw new AmqpError('ACCESS_REFUSED', `Tarry's front cannot pass on a login by ${start.mechanism}: use PLAIN`);
    }
    const credentials = credentialsOf(start, this.#client);
    this.user = 'user' in credentials ? credentials.user : '';
    const looksLocal = isLoopback(this.#upstream.remoteAddress);
    if (this.user === GUEST && looksLocal && !isLoopback(this.#client.remoteAddress)) {
      throw new AmqpError('ACCESS_REFUSED', `user '${GUEST}' can only connect via localhost`);
    }
    const capabilities = start.clientProperties.get('capabilities');
    this.wantsBlockedNotices =
      capabilities?.type === 'table' && capabilities.value.get('connection.blocked')?.value === true;
  }

  #tune(tune: Method<'connection.tune-ok'>): Method | undefined {
    this.frameMax = tune.frameMax;
    this.heartbeatSeconds = tune.heartbeat;
    const wanted = tune.channelMax || CHANNELS_POSSIBLE;
    // A client that ignores the offer and takes RabbitMQ's whole limit loses the last of its numbers.
    this.sideChannel = Math.min(wanted + 1, this.#upstreamChannelMax);
    // One that asks for more than that is RabbitMQ's to refuse.
    return wanted > this.#upstreamChannelMax ? undefined : { ...tune, channelMax: this.sideChannel };
  }
}
