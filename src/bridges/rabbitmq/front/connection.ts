/*
 *   dialling ─► handshake ─► open ─► closing: Tarry answers what it has taken ─► close is passed on or sent ─► sockets end
 */
import type { Socket } from 'node:net';
import { FRAME, type Frame, PROTOCOL_HEADER } from '../../../amqp/codec/frames.ts';
import type { Method, MethodName } from '../../../amqp/codec/methods.ts';
import { AmqpError } from '../../../amqp/errors.ts';
import { CLOSE_TIMEOUT_MS, STOP_GRACE_MS } from '../../../amqp/limits.ts';
import type { Cancel } from '../../../core/clock.ts';
import { deferred } from '../../../core/deferred.ts';
import { type Log, withFields } from '../../../core/log.ts';
import { copyOf, nameOf } from './frames.ts';
import { Handshake } from './handshake.ts';
import type { Shared } from './link.ts';
import { OpenConnection } from './open-connection.ts';
import { Relay } from './relay.ts';

/** How long a client that has hung up is kept on RabbitMQ, for the sake of what it sent last. */
const LINGER_MS = 30_000;

/** A client, and its own connection to RabbitMQ. */
export class Connection {
  /** Resolves when both sockets have closed. */
  readonly ended: Promise<void>;
  readonly #client: Socket;
  readonly #upstream: Socket;
  readonly #shared: Shared;
  readonly #log: Log;
  readonly #relay: Relay;
  readonly #handshake: Handshake;
  readonly #opened = deferred();
  readonly #timers: Cancel[] = [];
  readonly #cancelDeadline: Cancel;
  #open: OpenConnection | undefined;
  #upstreamHasSpoken = false;
  /** Nothing more of the client's is passed on, but its answer to a close. */
  #closing = false;
  /** Both have been told our reason, and their answers end the sockets. */
  #hasSaidLast = false;

  constructor(client: Socket, upstream: Socket, shared: Shared) {
    this.#client = client;
    this.#upstream = upstream;
    this.#shared = shared;
    this.#log = withFields(shared.log, { peer: `${client.remoteAddress}:${client.remotePort}` });
    this.#handshake = new Handshake(client, upstream);
    this.#relay = new Relay(client, upstream, {
      greeted: (speaksAmqp) => this.#greeted(speaksAmqp),
      broken: (error) => this.#fail(AmqpError.from(error), undefined),
      fromClient: (frame) => this.#fromClient(frame),
      fromUpstream: (frame) => this.#fromUpstream(frame),
      isAsking: () => this.#open?.isAsking === true,
    });
    void this.#relay.intake.during(new Promise((resolve) => upstream.once('connect', resolve)));
    this.#cancelDeadline = this.#after(shared.handshakeTimeoutMs, () => {
      const why = `no login within ${shared.handshakeTimeoutMs} ms`;
      this.#log.warn({}, `connection closed: ${why}`);
      if (upstream.connecting || upstream.bytesWritten > 0) this.#unanswered('it does not answer');
      this.#destroy();
    });

    client.on('error', (error) => this.#log.debug({}, `connection lost: ${error.message}`));
    upstream.on('error', (error) => {
      this.#unanswered(error.message || (error as NodeJS.ErrnoException).code);
      // RabbitMQ ends even an orderly close with a reset.
      if (this.#open && !this.#closing && !client.destroyed)
        this.#log.warn({}, `connection to RabbitMQ lost: ${error.message}`);
    });
    upstream.on('end', () => upstream.bytesWritten > 0 && this.#unanswered('it closed the connection'));
    // A socket ends by itself once all is written, which never happens if its peer has stopped reading too.
    for (const socket of [client, upstream])
      socket.on('end', () => this.#after(CLOSE_TIMEOUT_MS, () => socket.destroy()));
    client.on('close', () => void this.#clientHasGone());
    upstream.on('close', () => this.#upstreamHasGone());
    const closed = [client, upstream].map((socket) => new Promise((resolve) => socket.on('close', resolve)));
    this.ended = Promise.all(closed).then(() => {
      for (const cancel of this.#timers) cancel();
    });
  }

  get vhost(): string | undefined {
    return this.#open ? this.#handshake.vhost : undefined;
  }

  /** Ends the connection within a time that neither side can stretch. */
  stop(reason: AmqpError): void {
    if (this.#open) this.#close(reason, undefined);
    else this.#destroy();
    this.#after(STOP_GRACE_MS + CLOSE_TIMEOUT_MS, () => this.#destroy());
  }

  #unanswered(why: string | undefined): void {
    if (!this.#upstreamHasSpoken) this.#shared.health.failed(`a client could not be connected to RabbitMQ: ${why}`);
  }

  #greeted(speaksAmqp: boolean): void {
    if (speaksAmqp) {
      this.#upstream.write(PROTOCOL_HEADER);
      return;
    }
    this.#log.warn({}, 'connection closed: the client does not speak AMQP 0-9-1');
    this.#relay.intake.discard();
    this.#client.end(PROTOCOL_HEADER);
  }

  #fromClient(frame: Frame): void {
    const { toUpstream, intake } = this.#relay;
    if (this.#closing) this.#fromClientWhileClosing(frame);
    else if (frame.type === FRAME.heartbeat) toUpstream.pass(frame);
    else if (frame.channel !== 0) {
      if (!this.#open)
        throw new AmqpError('CHANNEL_ERROR', `channel ${frame.channel} was used before the connection was open`);
      this.#open.fromClient(frame);
    } else if (!this.#open) {
      const changed = this.#handshake.fromClient(frame);
      if (changed) toUpstream.method(0, changed);
      else toUpstream.pass(frame);
      if (nameOf(frame) === 'connection.open') void intake.during(this.#opened.promise);
    } else if (nameOf(frame) === 'connection.close') {
      this.#closing = true;
      const close = copyOf(frame);
      void this.#open.settled().then(() => toUpstream.pass(close));
    } else toUpstream.pass(frame);
  }

  #fromClientWhileClosing(frame: Frame): void {
    const name = nameOf(frame);
    if (name !== 'connection.close' && name !== 'connection.close-ok' && frame.type !== FRAME.heartbeat) return;
    this.#relay.toUpstream.pass(frame);
    if (!this.#hasSaidLast || !name) return;
    if (name === 'connection.close') this.#relay.toClient.sayLast({ name: 'connection.close-ok' });
    this.#client.end();
  }

  #fromUpstream(frame: Frame): void {
    const { toClient } = this.#relay;
    if (frame.channel !== 0 && this.#open) {
      this.#open.fromUpstream(frame);
      return;
    }
    if (!this.#upstreamHasSpoken) this.#shared.health.set('running');
    this.#upstreamHasSpoken = true;
    const name = nameOf(frame);
    if (this.#hasSaidLast && (name === 'connection.close' || name === 'connection.close-ok')) this.#upstream.end();
    else if (this.#open && (name === 'connection.blocked' || name === 'connection.unblocked')) this.#open.notice(frame);
    else {
      if (name === 'connection.close') this.#stopServing();
      const changed = this.#handshake.fromUpstream(frame);
      if (changed) toClient.method(0, changed);
      else toClient.pass(frame);
      if (name === 'connection.open-ok') this.#begin();
    }
  }

  #begin(): void {
    const { heartbeatSeconds } = this.#handshake;
    this.#cancelDeadline();
    this.#open = new OpenConnection(this.#relay, this.#handshake, {
      ...this.#shared,
      log: this.#log,
      fail: (error, method) => this.#fail(error, method),
    });
    if (heartbeatSeconds > 0) this.#timers.push(this.#relay.standInForHeartbeats(this.#shared.clock, heartbeatSeconds));
    this.#opened.resolve();
  }

  #fail(error: AmqpError, method: MethodName | undefined): void {
    if (error.cause) this.#log.error({ err: error.cause, method }, 'connection closed by an internal error');
    else this.#log.warn({ code: error.closeFields(method).replyCode, method }, `connection closed: ${error.message}`);
    this.#close(error, method);
  }

  /** Confirms what is on its way, and tells both sides why it ends. */
  #close(error: AmqpError, method: MethodName | undefined): void {
    const { toClient, toUpstream, intake } = this.#relay;
    const sayLast = (): void => {
      if (this.#hasSaidLast) return;
      this.#hasSaidLast = true;
      const close: Method = { name: 'connection.close', ...error.closeFields(method) };
      toClient.sayLast(close);
      if (this.#open) toUpstream.sayLast(close);
      else this.#upstream.destroy();
      this.#stopServing();
      this.#after(CLOSE_TIMEOUT_MS, () => this.#destroy());
    };
    this.#closing = true;
    intake.unthrottle();
    this.#after(STOP_GRACE_MS, sayLast);
    void Promise.resolve(this.#open?.settled()).then(sayLast);
  }

  #stopServing(): void {
    this.#closing = true;
    this.#open?.end();
    this.#relay.intake.unthrottle();
  }

  /** A client may publish and hang up without waiting. What has reached us still counts. */
  async #clientHasGone(): Promise<void> {
    const { intake, toUpstream } = this.#relay;
    if (!this.#open) {
      intake.discard();
      this.#upstream.destroy();
      return;
    }
    this.#after(LINGER_MS, () => this.#destroy());
    intake.unthrottle();
    await this.#open.settled();
    toUpstream.seal();
    this.#upstream.end();
    this.#after(CLOSE_TIMEOUT_MS, () => this.#destroy());
  }

  #upstreamHasGone(): void {
    this.#stopServing();
    this.#relay.toClient.seal();
    this.#client.end();
    this.#after(CLOSE_TIMEOUT_MS, () => this.#destroy());
  }

  #destroy(): void {
    this.#client.destroy();
    this.#upstream.destroy();
  }

  #after(delayMs: number, callback: () => void): Cancel {
    if (this.#client.destroyed && this.#upstream.destroyed) return () => {};
    const cancel = this.#shared.clock.after(delayMs, callback);
    this.#timers.push(cancel);
    return cancel;
  }
}
