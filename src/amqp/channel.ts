/*
 *   open ─ channel.close ──────────────────────────────────► closed
 *     └─ error: we send channel.close ─► failed ─ close-ok ─► closed
 *
 * A channel does one thing at a time. Publishes and acks only join the broker's queue; anything else waits for the
 * publishes before it and holds up what comes behind it. Other channels go on meanwhile.
 */
import { CANCEL_EXCHANGE } from '../core/message/labels.ts';
import { Assembler, type Incoming } from './assembler.ts';
import type { Frame } from './codec/frames.ts';
import type { MethodName } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import { Handlers } from './handlers.ts';
import type { Link } from './link.ts';

/** A frame that was refused while it was being read. It takes effect in its turn. */
interface Fault {
  readonly name: 'fault';
  readonly error: AmqpError;
  readonly method: MethodName | undefined;
}

type Task = Incoming | Fault;

const STREAMING: ReadonlySet<Task['name']> = new Set(['basic.publish', 'basic.ack', 'basic.nack', 'basic.reject']);
/** What a waiting task costs beyond its frames. */
const TASK_BYTES = 512;

export class Channel {
  readonly #id: number;
  readonly #link: Link;
  readonly #assembler: Assembler;
  readonly #handlers: Handlers;
  #state: 'open' | 'failed' | 'closed' = 'open';
  #busy: Promise<void> | undefined;
  #backlog: { readonly task: Task; readonly bytes: number }[] = [];
  #frameBytes = 0;

  constructor(id: number, link: Link) {
    this.#id = id;
    this.#link = link;
    this.#assembler = new Assembler(link);
    this.#handlers = new Handlers(id, link, (error) => this.#fail(error, 'basic.publish'));
  }

  get isReadingCancel(): boolean {
    return this.#assembler.exchange === CANCEL_EXCHANGE;
  }

  receive(frame: Frame): void {
    this.#frameBytes += frame.payload.end - frame.payload.at;
    const task = this.#assemble(frame);
    if (!task) return;
    const bytes = this.#frameBytes + TASK_BYTES;
    this.#frameBytes = 0;
    if (!this.#busy && this.#start(task)) return;
    this.#backlog.push({ task, bytes });
    this.#link.waiting(bytes);
  }

  /** Ends the channel with its connection, after all that the client has already said. It sends no close. */
  async end(): Promise<void> {
    this.#handlers.stopDeliveries();
    while (this.#busy) await this.#busy;
    if (this.#state === 'open') await this.#shut('closed', () => {});
    this.#handlers.publisher.sendAcks();
  }

  /** Forgets what the client has said and the channel has not begun. None of that has been answered. */
  dropBacklog(): void {
    const dropped = this.#backlog.splice(0);
    this.#link.waiting(-dropped.reduce((sum, { bytes }) => sum + bytes, 0));
  }

  #assemble(frame: Frame): Task | undefined {
    try {
      return this.#assembler.add(frame);
    } catch (thrown) {
      const error = AmqpError.from(thrown);
      const method = this.#assembler.inMessage ? 'basic.publish' : undefined;
      this.#assembler.skipMessages();
      if (error.closesOnlyChannel) return { name: 'fault', error, method };
      this.#link.fail(error, method);
      return undefined;
    }
  }

  /** Returns false if the task has to wait, and the channel is then busy. */
  #start(task: Task): boolean {
    if (this.#state !== 'open') {
      if (this.#state === 'failed' && (task.name === 'channel.close' || task.name === 'channel.close-ok')) {
        this.#state = 'closed';
        this.#finishClosing(task.name === 'channel.close');
      } else if (this.#state === 'closed' && task.name === 'channel.open') {
        const error = new AmqpError('CHANNEL_ERROR', `channel ${this.#id} was opened again before its close-ok`);
        this.#link.fail(error, task.name);
      }
      return true;
    }
    if (!STREAMING.has(task.name)) {
      const answered = this.#handlers.publisher.whenAnswered();
      if (answered) {
        this.#occupy(answered);
        return false;
      }
      this.#handlers.publisher.sendAcks();
    }
    if (task.name === 'fault') this.#fail(task.error, task.method);
    else if (task.name === 'channel.close') void this.#shut('closed', () => this.#finishClosing(true));
    else if (task.name !== 'channel.close-ok') this.#handle(task);
    return true;
  }

  #handle(method: Incoming): void {
    try {
      const pending =
        method.name === 'basic.get'
          ? this.#link.gets.run(() => this.#handlers.handle(method))
          : this.#handlers.handle(method);
      if (pending) this.#occupy(pending.catch((error) => this.#fail(error, method.name)));
    } catch (error) {
      this.#fail(error, method.name);
    }
  }

  #occupy(work: Promise<void>): Promise<void> {
    const busy = work.then(() => {
      if (this.#busy !== busy) return;
      this.#busy = undefined;
      this.#catchUp();
    });
    this.#busy = busy;
    return busy;
  }

  #catchUp(): void {
    let started = 0;
    let freed = 0;
    for (const { task, bytes } of this.#backlog) {
      if (this.#busy || !this.#start(task)) break;
      started++;
      freed += bytes;
    }
    this.#backlog.splice(0, started);
    if (freed > 0) this.#link.waiting(-freed);
  }

  #fail(thrown: unknown, method: MethodName | undefined): void {
    const error = AmqpError.from(thrown);
    if (!error.closesOnlyChannel) {
      if (this.#state === 'open') void this.#shut('closed', () => {});
      this.#link.fail(error, method);
    } else if (this.#state === 'open') {
      const fields = error.closeFields(method);
      // Clients probe for queues and exchanges as a matter of course.
      const level = error.reply === 'NOT_FOUND' && method?.endsWith('.declare') ? 'debug' : 'warn';
      this.#link.log[level]({ channel: this.#id, code: fields.replyCode, method }, `channel closed: ${error.message}`);
      void this.#shut('failed', () => this.#link.output.method(this.#id, { name: 'channel.close', ...fields }));
    }
  }

  /** The client hears of the end only when its messages are back in their queues. */
  #shut(state: 'failed' | 'closed', then: () => void): Promise<void> {
    this.#state = state;
    this.#assembler.skipMessages();
    this.#handlers.stopDeliveries();
    const released = Promise.resolve(this.#busy).then(() => this.#handlers.release());
    return this.#occupy(
      released.then(
        () => {
          this.#handlers.publisher.sendAcks();
          then();
        },
        (error) => this.#link.fail(AmqpError.from(error), undefined),
      ),
    );
  }

  #finishClosing(answer: boolean): void {
    if (answer) this.#link.output.method(this.#id, { name: 'channel.close-ok' });
    this.#link.channelClosed(this.#id);
  }
}
