/*
 *   stranger: may ask for routes ─► logged in ─► closing: leases go back, sends under way are answered ─► socket ends
 */
import type { Socket } from 'node:net';
import type { Admission } from '../../core/access/connections.ts';
import { Malformed } from '../../core/bytes.ts';
import type { Cancel } from '../../core/clock.ts';
import type { Window } from '../../core/consuming/window.ts';
import { type Deferred, deferred } from '../../core/deferred.ts';
import { messageOf } from '../../core/errors.ts';
import { type Log, withFields } from '../../core/log.ts';
import { Client } from './client.ts';
import { isSend, REPLY, REQUEST, replyCodeOf } from './codes.ts';
import { FLAG, FrameReader, type Request } from './frames.ts';
import { CLOSE_TIMEOUT_MS, REQUESTS_UNDER_WAY_MAX, SILENCE_MS_MAX } from './limits.ts';
import type { Link, RemotingOptions, Reply, Responder } from './link.ts';
import { admit, type Identity, logIn, requireSame } from './login.ts';
import { Output } from './output.ts';
import { route, type Whereabouts, whereaboutsFor } from './routes.ts';

const SILENCE_CHECKS = 4;
/** A connection at its limit takes in requests by runs, which costs less than one for each answer. */
const ANSWERS_PER_PUMP = 128;
/** A stranger may hold this much whatever the others do, so that nobody can keep small requests out. */
const STRANGER_BYTES = 16 << 10;

/** What the connections of a node share. */
export interface Shared {
  readonly clients: Set<Client>;
  /** Counts what strangers have sent of frames that are unfinished. */
  readonly strangers: Window;
}

export class Connection {
  /** Resolves when the socket has closed and the broker holds nothing more for it. */
  readonly ended: Promise<void>;
  readonly #socket: Socket;
  readonly #options: RemotingOptions;
  readonly #shared: Shared;
  readonly #log: Log;
  readonly #here: Whereabouts;
  readonly #reader = new FrameReader();
  readonly #output: Output;
  #known: { readonly identity: Identity; readonly admission: Admission; readonly client: Client } | undefined;
  /** The request that is waiting to go in. */
  #next: Request | undefined;
  #pumping = false;
  #holds = 0;
  #drained: Deferred<void> | undefined;
  #underWay = 0;
  #allAnswered: Deferred<void> | undefined;
  #strangerBytes = 0;
  #heard = false;
  #lastComplaint = '';
  #released: Promise<void> | undefined;
  #cancelTimer: Cancel;

  constructor(socket: Socket, options: RemotingOptions, shared: Shared) {
    this.#socket = socket;
    this.#options = options;
    this.#shared = shared;
    this.#log = withFields(options.log, { peer: `${socket.remoteAddress}:${socket.remotePort}` });
    this.#here = whereaboutsFor(socket, options.advertised);
    this.#output = new Output(socket, () => this.#next && this.#pump());
    // A client of 5.x opens a connection to each name server only to see whether it is there, so this is no fault.
    this.#cancelTimer = options.networkClock.after(options.handshakeTimeoutMs, () =>
      this.#heard ? this.#watchSilence(0) : socket.destroy(),
    );

    const ended = deferred();
    this.ended = ended.promise;
    socket.on('data', (chunk: Buffer) => {
      if (this.#released) return;
      this.#reader.push(chunk);
      this.#pump();
    });
    socket.on('error', (error) => this.#log.debug({}, `connection lost: ${error.message}`));
    socket.on('end', () => this.#setCloseDeadline());
    socket.on('close', () => {
      this.#cancelTimer();
      void this.#drain()
        .then(() => this.#release())
        .then(ended.resolve);
    });
  }

  get vhost(): string | undefined {
    return this.#known?.client.link.session.vhost;
  }

  /** The protocol has no goodbye. A client connects again when it next needs to. */
  stop(): void {
    if (this.#released) return;
    this.#setCloseDeadline();
    this.#socket.resume();
    void this.#release().then(() => {
      this.#output.flush();
      this.#socket.destroySoon();
    });
  }

  readonly #pump = (): void => {
    if (this.#pumping || this.#released) return;
    this.#pumping = true;
    try {
      while (!this.#released) {
        const request = this.#next ?? this.#reader.next();
        this.#next = request && this.#mustWait(request) ? request : undefined;
        if (!request || this.#next) break;
        this.#receive(request);
      }
      if (this.#strangerBytes > 0 || !this.#known) this.#countAsStranger(this.#known ? 0 : this.#reader.heldBytes);
    } catch (error) {
      this.#complain(`connection closed: ${messageOf(error)}`);
      this.#output.send(
        { code: REPLY.error, opaque: 0, flag: FLAG.response, binary: false },
        { remark: messageOf(error) },
      );
      this.stop();
    }
    this.#pumping = false;
    if (this.#next && !this.#released) this.#socket.pause();
    else this.#socket.resume();
  };

  #mustWait({ code }: Request): boolean {
    if (this.#holds > 0) return true;
    if (this.#socket.destroyed) return false;
    if (this.#underWay >= REQUESTS_UNDER_WAY_MAX || this.#output.clientIsBehind) return true;
    const gate = this.#known?.client.link.session.gate;
    // A long wait would hold up the consumers that share the connection, so sends are then refused instead.
    if (!gate || gate.open || gate.blockedBy || !isSend(code)) return false;
    gate.wait(this.#pump);
    return true;
  }

  #receive(request: Request): void {
    this.#heard = true;
    if (request.flag & FLAG.response) return;
    const { code, opaque, flag, binary } = request;
    const reply = (answer: Reply, outletBytes = 0): void => {
      if (flag & FLAG.oneWay) this.#output.outlet.giveBack(outletBytes);
      else
        this.#output.send(
          { code: answer.code ?? REPLY.success, opaque, flag: FLAG.response, binary },
          answer,
          outletBytes,
        );
    };
    const fail = (error: unknown): void => reply(this.#replyTo(error, code));
    try {
      if (code === REQUEST.route) reply(route(request, this.#here));
      else if (this.#known) {
        requireSame(this.#known.identity, request);
        this.#serve(this.#known.client, request, { reply, fail });
      } else this.#during(this.#logIn(request, { reply, fail })).catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  #serve(client: Client, request: Request, responder: Responder): void {
    const answer = client.serve(request, responder);
    if (!answer) return;
    if (!(answer instanceof Promise)) {
      responder.reply(answer);
      return;
    }
    this.#underWay++;
    void answer.then(responder.reply, responder.fail).then(this.#answered);
  }

  readonly #answered = (): void => {
    if (--this.#underWay === 0) this.#allAnswered?.resolve();
    if (this.#next && this.#underWay % ANSWERS_PER_PUMP === 0) this.#pump();
  };

  async #logIn(request: Request, responder: Responder): Promise<void> {
    const { broker } = this.#options;
    const identity = await logIn(broker, request, this.#socket);
    if (this.#released) return;
    const close = (reason: string): void => {
      this.#complain(`connection closed: ${reason}`);
      this.stop();
    };
    const { session, admission } = admit(broker, identity, { socket: this.#socket, request, close });
    const { binary } = request;
    const link: Link = {
      options: this.#options,
      session,
      name: admission.name,
      here: this.#here,
      outlet: this.#output.outlet,
      log: withFields(this.#log, { vhost: session.vhost, user: session.user }),
      during: (work) => this.#during(work),
      underWay: { enter: () => void this.#underWay++, leave: this.#answered },
      tell: (code, payload) => {
        const bytes = payload.body?.length ?? 0;
        this.#output.outlet.take(bytes);
        this.#output.send({ code, opaque: 0, flag: FLAG.oneWay, binary }, payload, bytes);
      },
    };
    const client = new Client(link, this.#shared.clients);
    this.#known = { identity, admission, client };
    this.#serve(client, request, responder);
  }

  #during<T>(work: Promise<T>): Promise<T> {
    const done = (): void => {
      this.#holds--;
      this.#pump();
      if (this.#holds === 0) this.#drained?.resolve();
    };
    this.#holds++;
    work.then(done, done);
    return work;
  }

  /** A client may send one way and hang up. What has reached us still counts. */
  async #drain(): Promise<void> {
    this.#pump();
    if (this.#holds === 0) return;
    this.#drained = deferred();
    await this.#drained.promise;
  }

  #replyTo(error: unknown, request: number): Reply {
    const code = replyCodeOf(error, request);
    if (code === undefined) {
      this.#log.error({ err: error, request }, 'a RocketMQ request failed by an internal error');
      return { code: REPLY.error, remark: "an internal error: see the broker's log" };
    }
    // Clients keep most failures to a log file of their own, and never hear of those of one-way requests.
    if (code !== REPLY.notSubscribed) this.#complain(`a RocketMQ request was refused: ${messageOf(error)}`);
    return { code, remark: messageOf(error) };
  }

  #complain(text: string): void {
    if (text !== this.#lastComplaint) this.#log.warn({}, text);
    this.#lastComplaint = text;
  }

  #countAsStranger(heldBytes: number): void {
    const { strangers } = this.#shared;
    const bytes = Math.max(0, heldBytes - STRANGER_BYTES);
    strangers.take(bytes - this.#strangerBytes);
    this.#strangerBytes = bytes;
    if (bytes > 0 && strangers.room < 0)
      throw new Malformed('too much is on its way from clients that have not logged in: try again');
  }

  #watchSilence(checksFailed: number): void {
    this.#heard = false;
    this.#cancelTimer = this.#options.networkClock.after(SILENCE_MS_MAX / SILENCE_CHECKS, () => {
      // It is not blamed for a wait that the broker imposed.
      if (this.#heard || (this.#next && !this.#output.clientIsBehind)) this.#watchSilence(0);
      else if (checksFailed + 1 < SILENCE_CHECKS) this.#watchSilence(checksFailed + 1);
      else {
        if (this.#known) this.#complain(`connection closed: no request for ${SILENCE_MS_MAX / 1000} s`);
        this.#socket.destroy();
      }
    });
  }

  #release(): Promise<void> {
    this.#released ??= Promise.resolve().then(async () => {
      this.#countAsStranger(0);
      if (!this.#known) return;
      const { client, admission } = this.#known;
      client.link.session.gate.stopWaiting(this.#pump);
      await client.release();
      this.#allAnswered = deferred();
      if (this.#underWay > 0) await this.#allAnswered.promise;
      admission.leave();
    });
    return this.#released;
  }

  #setCloseDeadline(): void {
    this.#cancelTimer();
    if (!this.#socket.destroyed)
      this.#cancelTimer = this.#options.networkClock.after(CLOSE_TIMEOUT_MS, () => this.#socket.destroy());
  }
}
