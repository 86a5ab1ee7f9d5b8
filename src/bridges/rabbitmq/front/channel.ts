/*
 *   open ─ either side's channel.close ─────────────────────────────────────────────────────► closed
 *     └─ Tarry refuses ─► failing: we close it upstream ─► failed: we close it here ─ close-ok ─► closed
 *
 * Publishes and acks stream. Any other method waits until Tarry has answered the publishes before it, and holds up what
 * comes behind it. Once closed, all passes through, and RabbitMQ judges it.
 */
import { Assembler, type Publication } from '../../../amqp/assembler.ts';
import { FRAME, type Frame } from '../../../amqp/codec/frames.ts';
import type { Method, MethodName } from '../../../amqp/codec/methods.ts';
import { AmqpError, type CloseFields } from '../../../amqp/errors.ts';
import { type Deferred, deferred } from '../../../core/deferred.ts';
import { bodyBytesIn, copyOf, methodIn, nameOf, payloadBytesOf, readerOf } from './frames.ts';
import type { Link } from './link.ts';
import { Replies } from './replies.ts';
import { Scheduler } from './scheduler.ts';
import { isForTarry } from './sorting.ts';

const STREAMING: ReadonlySet<MethodName | undefined> = new Set(['basic.ack', 'basic.nack', 'basic.reject']);
/** What a waiting frame costs beyond its bytes. */
const FRAME_BYTES = 256;
const CLOSE: Method = { name: 'channel.close', replyCode: 200, replyText: 'refused by Tarry', classId: 0, methodId: 0 };

const unread = (frame: Frame): Frame => ({ type: frame.type, channel: frame.channel, payload: readerOf(frame) });

export class Channel {
  readonly #id: number;
  readonly #link: Link;
  readonly #replies: Replies;
  readonly #assembler: Assembler;
  readonly #scheduler: Scheduler;
  #state: 'open' | 'failing' | 'failed' | 'closed' = 'open';
  #busy: Promise<void> | undefined;
  readonly #backlog: Frame[] = [];
  /** A `basic.publish` whose header has yet to show where it goes. */
  #publish: Frame | undefined;
  /** Of the message that is on its way to RabbitMQ. */
  #bodyBytesMissing = 0;
  /** Until the next method, content is the rest of a message that RabbitMQ has not seen. */
  #keepsContent = false;
  #expected: { readonly name: MethodName; readonly came: Deferred<boolean> } | undefined;
  #afterBody: (() => void) | undefined;
  #clientHasClosed = false;

  constructor(id: number, link: Link) {
    this.#id = id;
    this.#link = link;
    this.#replies = new Replies(id, link.client);
    this.#assembler = new Assembler(link);
    this.#scheduler = new Scheduler(link, this.#replies, (reason) => this.#fail(reason, 'basic.publish'));
  }

  get mayBeReopened(): boolean {
    return this.#state === 'closed' || this.#state === 'failed';
  }

  fromClient(frame: Frame): void {
    if (!this.#busy && this.#take(frame)) return;
    this.#backlog.push(copyOf(frame));
    this.#link.waiting(payloadBytesOf(frame) + FRAME_BYTES);
  }

  fromUpstream(frame: Frame): void {
    const name = nameOf(frame);
    if (name !== undefined && name === this.#expected?.name) this.#stopExpecting(true);
    else if (name !== 'channel.close') this.#replies.pass(frame, name);
    else if (this.#state === 'failing') this.#whenBodyHasPassed(() => this.#send({ name: 'channel.close-ok' }));
    else {
      this.#replies.pass(frame, name);
      this.abandon();
    }
  }

  /** Resolves when all that the client has said has been passed on, or stored and confirmed. */
  async settled(): Promise<void> {
    while (this.#busy || !this.#scheduler.isIdle) await (this.#busy ?? this.#scheduler.whenIdle());
    this.#replies.sendConfirms();
  }

  /** RabbitMQ has closed the channel or its connection. What Tarry has taken is still stored, but not confirmed. */
  abandon(): void {
    this.#state = 'closed';
    this.#replies.mute();
    if (this.#publish) this.#link.upstream.pass(this.#publish);
    this.#dropMessage();
    this.#scheduler.rollback();
    this.#scheduler.giveUpWaiting();
    this.#stopExpecting(false);
    this.#busy = undefined;
    this.#catchUp();
  }

  /** Returns false if the frame has to wait, and the channel is then busy. */
  #take(frame: Frame): boolean {
    if (frame.type === FRAME.body && this.#bodyBytesMissing > 0) this.#passBody(frame);
    else if (this.#state !== 'open') this.#takeWhileClosing(frame);
    else {
      try {
        return frame.type === FRAME.method ? this.#takeMethod(frame) : this.#takeContent(frame);
      } catch (error) {
        this.#fail(AmqpError.from(error), frame.type === FRAME.method ? nameOf(frame) : 'basic.publish');
      }
    }
    return true;
  }

  #takeMethod(frame: Frame): boolean {
    if (this.#publish || this.#assembler.inMessage || this.#bodyBytesMissing > 0) {
      throw new AmqpError('UNEXPECTED_FRAME', 'expected the rest of a message, got a method');
    }
    this.#keepsContent = false;
    const name = nameOf(frame);
    if (name === 'basic.publish') this.#publish = frame;
    else if (STREAMING.has(name)) this.#link.upstream.pass(frame);
    else if (!this.#scheduler.isIdle) {
      this.#occupy(this.#scheduler.whenIdle());
      return false;
    } else {
      const work = this.#handle(frame, name);
      if (work) this.#occupy(work.catch((error) => this.#fail(AmqpError.from(error), name)));
    }
    return true;
  }

  #takeContent(frame: Frame): boolean {
    const { upstream, exchanges } = this.#link;
    const publish = this.#publish;
    // Content that is out of place is the assembler's to refuse.
    const isKept = !publish || frame.type !== FRAME.header || isForTarry(publish, frame, exchanges);
    if (typeof isKept !== 'boolean') {
      this.#occupy(isKept.catch((error) => this.#fail(AmqpError.from(error), 'basic.publish')));
      return false;
    }
    this.#publish = undefined;
    if (publish && !isKept) {
      this.#bodyBytesMissing = bodyBytesIn(frame);
      this.#replies.confirms?.passed();
      upstream.pass(publish);
      upstream.pass(frame);
      return true;
    }
    this.#keepsContent = true;
    if (publish) this.#assembler.add(unread(publish));
    const publication = this.#assembler.add(unread(frame));
    if (publication) this.#scheduler.publish(publication as Publication);
    return true;
  }

  #passBody(frame: Frame): void {
    this.#link.upstream.pass(frame);
    this.#bodyBytesMissing -= payloadBytesOf(frame);
    if (this.#bodyBytesMissing > 0) return;
    this.#afterBody?.();
    this.#afterBody = undefined;
  }

  #takeWhileClosing(frame: Frame): void {
    const name = nameOf(frame);
    if (frame.type === FRAME.method) this.#keepsContent = false;
    if (this.#state === 'closed') {
      if (!this.#keepsContent) this.#link.upstream.pass(frame);
    } else if (this.#state === 'failing') this.#clientHasClosed ||= name === 'channel.close';
    else if (name === 'channel.close') this.#link.client.method(this.#id, { name: 'channel.close-ok' });
    else if (name === 'channel.close-ok') this.#state = 'closed';
  }

  #handle(frame: Frame, name: MethodName | undefined): Promise<void> | undefined {
    const { exchanges, upstream } = this.#link;
    switch (name) {
      case 'exchange.declare': {
        const method = methodIn<typeof name>(frame);
        return this.#answer(method, exchanges.declare(method, this.#ask));
      }
      case 'exchange.delete': {
        const method = methodIn<typeof name>(frame);
        return this.#answer(method, exchanges.delete(method, this.#ask));
      }
      case 'confirm.select':
      case 'tx.select':
        // From then on it copies what a transaction would keep for long.
        this.#assembler.add(unread(frame));
        return this.#select(methodIn<typeof name>(frame));
      case 'tx.commit':
        if (this.#scheduler.hasUncommitted) return this.#commit(frame);
        break;
      case 'tx.rollback':
        this.#scheduler.rollback();
        break;
      case 'channel.close':
        this.#scheduler.rollback();
        this.#state = 'closed';
        break;
      case 'exchange.bind':
      case 'queue.declare':
        exchanges.notice(methodIn<typeof name>(frame));
        break;
    }
    upstream.pass(frame);
    return undefined;
  }

  #select(method: Method<'confirm.select' | 'tx.select'>): Promise<void> {
    const selected = this.#ask(method).then((done) => {
      if (method.name === 'tx.select') this.#scheduler.startTransactions();
      else this.#replies.startConfirms();
      return done;
    });
    return this.#answer(method, selected);
  }

  /** Tarry commits first: a transaction that acks a message and schedules its retry may then repeat it, but not lose it. */
  async #commit(frame: Frame): Promise<void> {
    // Selecting again changes nothing. Its reply shows that RabbitMQ has refused no part of the transaction so far.
    if (!(await this.#ask({ name: 'tx.select' }))) return;
    await this.#scheduler.commit();
    if (this.#state === 'open') this.#link.upstream.pass(frame);
  }

  async #answer(method: Method, work: Promise<boolean>): Promise<void> {
    const isWanted = !('noWait' in method && method.noWait);
    if ((await work) && isWanted) this.#replies.send({ name: `${method.name}-ok` } as Method);
  }

  /** Keeps RabbitMQ's reply from the client. False if it closed the channel instead, which the client has then heard. */
  readonly #ask = (method: Method): Promise<boolean> => {
    if (this.#state === 'closed') return Promise.resolve(false);
    this.#expected = { name: `${method.name}-ok` as MethodName, came: deferred() };
    this.#send('noWait' in method ? { ...method, noWait: false } : method);
    this.#link.asking(1);
    return this.#expected.came.promise;
  };

  #stopExpecting(came: boolean): void {
    if (!this.#expected) return;
    this.#expected.came.resolve(came);
    this.#expected = undefined;
    this.#link.asking(-1);
  }

  #occupy(work: Promise<void>): void {
    const busy = work.then(() => {
      if (this.#busy !== busy) return;
      this.#busy = undefined;
      this.#catchUp();
    });
    this.#busy = busy;
  }

  #catchUp(): void {
    let taken = 0;
    let freed = 0;
    for (const frame of this.#backlog) {
      if (this.#busy || !this.#take(frame)) break;
      taken++;
      freed += payloadBytesOf(frame) + FRAME_BYTES;
    }
    this.#backlog.splice(0, taken);
    if (freed > 0) this.#link.waiting(-freed);
  }

  /** Takes Tarry's own error, or RabbitMQ's refusal of a probe. */
  #fail(reason: AmqpError | CloseFields, method: MethodName | undefined): void {
    if (this.#state !== 'open') return;
    this.#state = 'failing';
    this.#dropMessage();
    this.#scheduler.rollback();
    if (reason instanceof AmqpError && !reason.closesOnlyChannel) {
      this.#link.fail(reason, method);
      return;
    }
    const fields = reason instanceof AmqpError ? reason.closeFields(method) : reason;
    this.#link.log.warn({ channel: this.#id, code: fields.replyCode, method }, `channel closed: ${fields.replyText}`);
    this.#whenBodyHasPassed(() => void this.#closeBothHalves(fields));
  }

  /** The client hears of the end only when its deliveries are back in their queues. */
  async #closeBothHalves(fields: CloseFields): Promise<void> {
    await this.#ask(CLOSE);
    await this.#scheduler.whenIdle();
    if (this.#state !== 'failing') return;
    this.#state = 'failed';
    this.#replies.send({ name: 'channel.close', ...fields });
    if (this.#clientHasClosed) this.#replies.send({ name: 'channel.close-ok' });
    this.#replies.mute();
  }

  #whenBodyHasPassed(then: () => void): void {
    const before = this.#afterBody;
    if (this.#bodyBytesMissing <= 0) then();
    else {
      this.#afterBody = (): void => {
        before?.();
        then();
      };
    }
  }

  #dropMessage(): void {
    this.#publish = undefined;
    this.#assembler.skipMessages();
  }

  #send(method: Method): void {
    this.#link.upstream.method(this.#id, method);
  }
}
