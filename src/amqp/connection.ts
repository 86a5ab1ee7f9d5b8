/*
 *   handshake ─► open ─► closing: channels give back what they hold ─► close or close-ok is sent ─► socket ends
 */
import type { Socket } from 'node:net';
import type { Admission } from '../core/access/connections.ts';
import type { Broker } from '../core/broker.ts';
import type { Cancel, Clock } from '../core/clock.ts';
import { deferred } from '../core/deferred.ts';
import { type Log, withFields } from '../core/log.ts';
import { Channel } from './channel.ts';
import { FRAME, type Frame, PROTOCOL_HEADER } from './codec/frames.ts';
import { type Method, type MethodName, readMethod } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import { GetTurns } from './get-turns.ts';
import { admit, greeting, handshake, orNotAllowed, type Terms } from './handshake.ts';
import { startHeartbeat } from './heartbeat.ts';
import { Intake } from './intake.ts';
import { CLOSE_TIMEOUT_MS, STOP_GRACE_MS } from './limits.ts';
import type { Link } from './link.ts';
import { Output } from './output.ts';
import { countUnfinished } from './unfinished.ts';

export interface ConnectionOptions {
  readonly broker: Broker;
  /** For heartbeats and deadlines. */
  readonly clock: Clock;
  readonly log: Log;
  readonly handshakeTimeoutMs: number;
  readonly version: string;
}

export class Connection {
  /** Resolves when the socket has closed and the broker holds nothing more for it. */
  readonly ended: Promise<void>;
  readonly #socket: Socket;
  readonly #options: ConnectionOptions;
  readonly #log: Log;
  readonly #output: Output;
  readonly #intake: Intake;
  readonly #gets: GetTurns;
  readonly #handshake: AsyncGenerator<undefined, Terms, Method>;
  readonly #channels = new Map<number, Channel>();
  #link: Link | undefined;
  #admission: Admission | undefined;
  #speaksAmqp = false;
  /** Our `connection.close`, if we have cause for one. */
  #reason: Method | undefined;
  #reasonSent = false;
  /** Set when closing begins. */
  #released: Promise<void> | undefined;
  /** The deadline of the handshake, then the heartbeat, then the deadline of closing. */
  #cancelTimer: Cancel;

  constructor(socket: Socket, options: ConnectionOptions) {
    this.#socket = socket;
    this.#options = options;
    this.#log = withFields(options.log, { peer: `${socket.remoteAddress}:${socket.remotePort}` });
    this.#output = new Output(socket);
    this.#gets = new GetTurns(this.#output);
    this.#intake = new Intake(socket, this.#output, {
      greeted: (speaksAmqp) => this.#greeted(speaksAmqp),
      frame: (frame) => this.#receive(frame),
      broken: (error) => this.#close(AmqpError.from(error), undefined, { hangUp: true }),
      blocked: (blocked) => this.#blocked(blocked),
      isCancel: (channel) => this.#channels.get(channel)?.isReadingCancel === true,
    });
    this.#handshake = handshake(options.broker, socket, (method) => this.#send(method));
    void this.#handshake.next();
    this.#cancelTimer = options.clock.after(options.handshakeTimeoutMs, () => {
      this.#drop(`no login within ${options.handshakeTimeoutMs} ms`);
    });

    const ended = deferred();
    this.ended = ended.promise;
    socket.on('error', (error) => this.#log.debug({}, `connection lost: ${error.message}`));
    socket.on('drain', () => this.#gets.review());
    // Our side ends by itself once all is written, which never happens if the client has stopped reading too.
    socket.on('end', () => this.#setCloseDeadline());
    socket.on('close', () => {
      // A client may publish and hang up without waiting. What has reached us still counts, if there is room for it.
      if (this.#link?.terms.session.gate.blockedBy) this.#intake.discard();
      else this.#intake.unthrottle();
      this.#cancelTimer();
      void this.#release().then(ended.resolve);
    });
  }

  get vhost(): string | undefined {
    return this.#link?.terms.session.vhost;
  }

  /** Ends the connection within a time that the client cannot stretch. */
  stop(reason: AmqpError, { quietly = true } = {}): void {
    if (!this.#speaksAmqp) this.#socket.destroy();
    else if (!this.#released) this.#close(reason, undefined, { quietly });
    const cancel = this.#options.clock.after(STOP_GRACE_MS, () => {
      for (const channel of this.#channels.values()) channel.dropBacklog();
    });
    void this.ended.then(cancel);
  }

  /** Confirms what is on its way, tells the client why, and ends. With `hangUp` its answer is not waited for. */
  #close(error: AmqpError, method?: MethodName, { hangUp = false, quietly = false } = {}): void {
    if (this.#reason) return;
    const fields = error.closeFields(method);
    if (error.cause) this.#log.error({ err: error.cause, method }, 'connection closed by an internal error');
    else if (!quietly) {
      this.#log.warn({ code: fields.replyCode, method }, `connection closed: ${error.message}`);
    }
    this.#reason = { name: 'connection.close', ...fields };
    void this.#release().then(() => this.#sayLast({ hangUp }));
    this.#intake.unthrottle();
  }

  #greeted(speaksAmqp: boolean): void {
    this.#speaksAmqp = speaksAmqp;
    if (speaksAmqp) {
      this.#send(greeting(this.#options.version, this.#socket));
      return;
    }
    this.#log.warn({}, 'connection closed: the client does not speak AMQP 0-9-1');
    this.#intake.discard();
    this.#socket.end(PROTOCOL_HEADER);
  }

  #receive(frame: Frame): void {
    if (frame.type === FRAME.heartbeat) {
      if (frame.channel !== 0) throw new AmqpError('UNEXPECTED_FRAME', `a heartbeat came on channel ${frame.channel}`);
    } else if (frame.channel === 0) {
      if (frame.type !== FRAME.method) throw new AmqpError('UNEXPECTED_FRAME', 'channel 0 carries no content');
      this.#control(readMethod(frame.payload));
    } else if (!this.#released) {
      const channel = this.#channels.get(frame.channel);
      if (channel) channel.receive(frame);
      else this.#openChannel(frame);
    }
  }

  #control(method: Method): void {
    if (method.name === 'connection.close') {
      this.#intake.discard();
      void this.#release().then(() => this.#sayLast({ hangUp: true, answer: true }));
    } else if (this.#released) {
      if (method.name === 'connection.close-ok') this.#socket.end();
    } else if (!this.#link) {
      void this.#intake.during(this.#shake(method));
    } else if (method.name === 'connection.update-secret') {
      this.#close(
        new AmqpError('NOT_IMPLEMENTED', 'a password does not expire, so there is no secret to update'),
        method.name,
      );
    } else if (method.name !== 'connection.blocked' && method.name !== 'connection.unblocked') {
      this.#close(
        new AmqpError('CHANNEL_ERROR', `${method.name} cannot be sent on channel 0 of an open connection`),
        method.name,
      );
    }
  }

  async #shake(method: Method): Promise<void> {
    try {
      const step = await this.#handshake.next(method);
      if (step.done && !this.#released) this.#open(step.value);
    } catch (error) {
      this.#close(AmqpError.from(error), method.name);
    }
  }

  #open(terms: Terms): void {
    const admission = admit(this.#options.broker, terms, this.#socket, (reason) => {
      if (!this.#released) this.stop(new AmqpError('CONNECTION_FORCED', reason), { quietly: false });
    });
    this.#admission = admission;
    this.#send({ name: 'connection.open-ok' });
    const { session, frameMax, heartbeatSeconds: seconds } = terms;
    const output = this.#output;
    const intake = this.#intake;
    output.frameMax = frameMax;
    intake.reader.frameMax = frameMax;
    intake.gate = session.gate;
    this.#link = {
      name: admission.name,
      terms,
      output,
      gets: this.#gets,
      log: withFields(this.#log, { vhost: session.vhost, user: session.user }),
      waiting: (change) => intake.waiting(change),
      unfinished: countUnfinished(),
      fail: (error, method) => this.#close(error, method),
      channelClosed: (id) => {
        if (this.#channels.delete(id)) admission.channelClosed();
      },
    };
    this.#link.log.debug({}, 'connection opened');
    this.#cancelTimer();
    if (seconds === 0) return;
    const heard = (): boolean => intake.takeHeard();
    const lost = (): void => this.#drop(`no heartbeat for ${2 * seconds} s`);
    this.#cancelTimer = startHeartbeat({ seconds, clock: this.#options.clock, output, heard, lost });
  }

  #openChannel({ type, channel: id, payload }: Frame): void {
    const link = this.#link;
    let name: MethodName | undefined;
    try {
      if (!link) throw new AmqpError('CHANNEL_ERROR', `channel ${id} was used before the connection was open`);
      name = type === FRAME.method ? readMethod(payload).name : undefined;
      // When both sides close a channel at once, the client's answer comes after the channel has gone.
      if (name === 'channel.close-ok') return;
      if (name !== 'channel.open') {
        const reply = name ? 'CHANNEL_ERROR' : 'UNEXPECTED_FRAME';
        throw new AmqpError(reply, `expected channel.open on channel ${id}, got ${name ?? 'content'}`);
      }
      if (id > link.terms.channelMax)
        throw new AmqpError('NOT_ALLOWED', `channel ${id} is above channel_max, ${link.terms.channelMax}`);
      orNotAllowed(() => this.#admission?.channelOpened());
      this.#channels.set(id, new Channel(id, link));
      this.#output.method(id, { name: 'channel.open-ok' });
    } catch (error) {
      this.#close(AmqpError.from(error), name);
    }
  }

  #blocked(reason: string | undefined): void {
    if (!this.#link?.terms.wantsBlockedNotices) return;
    this.#send(reason ? { name: 'connection.blocked', reason } : { name: 'connection.unblocked' });
  }

  #release(): Promise<void> {
    this.#gets.end();
    // Deferred by a turn, so that it is set before any channel can report a failure of its own.
    this.#released ??= Promise.resolve()
      .then(() => Promise.all(Array.from(this.#channels.values(), (channel) => channel.end())))
      .then(() => this.#link?.terms.session.close())
      // Only a broker that has stopped refuses this, and its next start clears up.
      .catch(() => {})
      .then(() => this.#admission?.leave());
    return this.#released;
  }

  /** Our reason comes first even if the client closed first, or it would take close-ok for a sign that all went well. */
  #sayLast({ hangUp, answer = false }: { hangUp: boolean; answer?: boolean }): void {
    if (this.#socket.destroyed) return;
    if (this.#reason && !this.#reasonSent) this.#send(this.#reason);
    this.#reasonSent = true;
    if (answer) this.#send({ name: 'connection.close-ok' });
    this.#output.flush();
    if (hangUp) this.#socket.end();
    this.#setCloseDeadline();
  }

  #setCloseDeadline(): void {
    this.#cancelTimer();
    this.#cancelTimer = this.#options.clock.after(CLOSE_TIMEOUT_MS, () => this.#socket.destroy());
  }

  #drop(why: string): void {
    this.#log.warn({}, `connection closed: ${why}`);
    this.#socket.destroy();
  }

  #send(method: Method): void {
    // A login may be decided after the connection has said its last.
    if (!this.#socket.writableEnded) this.#output.method(0, method);
  }
}
