/*
 *   reply = line CRLF, and after `RESERVED id bytes` or `OK bytes` also: data CRLF
 *
 * The published clients wait for each reply before they send the next command, which would set the pace.
 */
import { connect, type Socket } from 'node:net';
import { LOOPBACK } from '../servers/host.ts';

/** beanstalkd writes each reply by itself. While this many are owed, they are read in heaps, which costs both sides less. */
const GATHER_FROM = 100;
const READ_BYTES = 256 * 1024;

export interface Reply {
  readonly line: string;
  readonly data: string;
}

interface Call {
  readonly count: number;
  readonly replies: Reply[];
  resolve(replies: Reply[]): void;
  reject(error: Error): void;
}

/** A connection to beanstalkd that pipelines its commands. */
export class Beanstalk {
  readonly #socket: Socket;
  readonly #calls: Call[] = [];
  #unread = '';
  #failure: Error | undefined;

  constructor(port: number, patienceMs: number) {
    // Only with a buffer of its own does a paused socket stop reading at once.
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const callback = (bytes: number): boolean => {
      this.#read(buffer.toString('latin1', 0, bytes));
      const [oldest] = this.#calls;
      const gather = bytes < READ_BYTES && oldest && oldest.count - oldest.replies.length >= GATHER_FROM;
      if (gather) setTimeout(() => socket.resume(), 1);
      return !gather;
    };
    const socket = connect({ host: LOOPBACK, port, noDelay: true, timeout: patienceMs, onread: { buffer, callback } });
    this.#socket = socket
      .on('timeout', () => this.#calls.length > 0 && socket.destroy(new Error('beanstalkd stopped answering')))
      .on('error', (error) => this.#fail(error))
      .on('close', () => this.#fail(new Error('beanstalkd closed the connection')));
  }

  /** Sends at least one command, and returns a reply for each. */
  call(commands: readonly string[]): Promise<Reply[]> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#calls.push({ count: commands.length, replies: [], resolve, reject });
      this.#socket.write(`${commands.join('\r\n')}\r\n`, 'latin1');
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #read(more: string): void {
    const text = this.#unread + more;
    let at = 0;
    for (let end = text.indexOf('\r\n'); end >= 0; end = text.indexOf('\r\n', at)) {
      const line = text.slice(at, end);
      const hasData = line.startsWith('RESERVED ') || line.startsWith('OK ');
      const dataEnd = hasData ? end + 2 + Number(line.slice(line.lastIndexOf(' '))) : end;
      if (dataEnd + 2 > text.length) break;
      at = dataEnd + 2;
      const call = this.#calls[0];
      if (call && call.replies.push({ line, data: text.slice(end + 2, dataEnd) }) === call.count) {
        this.#calls.shift();
        call.resolve(call.replies);
      }
    }
    this.#unread = text.slice(at);
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    for (const call of this.#calls.splice(0)) call.reject(this.#failure);
  }
}
