/* The ways in which a client can be rude, whatever it speaks. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../random.ts';
import type { Dialect } from './dialects.ts';

const AT_ONCE = 25;

export class RudeClients {
  readonly dialect: Dialect;
  readonly #port: number;
  readonly #random: Random;
  readonly #signal: AbortSignal;
  readonly #open = new Set<Socket>();

  constructor(dialect: Dialect, port: number, random: Random, signal: AbortSignal) {
    this.dialect = dialect;
    this.#port = port;
    this.#random = random;
    this.#signal = signal;
  }

  /** Each asks for messages as often as the next of `requests` says, and stays. Unless it `reads`, the answers pile up. */
  hoard(count: number, { requests, reads }: { requests: readonly number[]; reads: boolean }): Promise<void> {
    const { greeting, enquiry, take } = this.dialect;
    let made = 0;
    return this.#each(count, async (socket) => {
      const from = enquiry ? await this.#ask(socket, enquiry) : '';
      if (reads) socket.resume();
      socket.write(
        Buffer.concat([greeting, ...Array<Buffer>(requests[made++ % requests.length] as number).fill(take(from))]),
      );
    });
  }

  /** Each sends one sound message, a few bytes at a time, and stays. */
  trickle(count: number): Promise<void> {
    return this.#each(count, async (socket) => {
      const bytes = Buffer.concat([this.dialect.greeting, this.dialect.send()]);
      socket.resume();
      for (let at = 0; at < bytes.length; await sleep(1)) {
        const end = at + 1 + this.#random.below(4);
        socket.write(bytes.subarray(at, end));
        at = end;
      }
    });
  }

  /** Each stops in the middle of its first words. Resolves when the broker has closed them all. */
  dawdle(count: number): Promise<void> {
    const start = Buffer.concat([this.dialect.greeting, this.dialect.send()]);
    const all = Array.from({ length: count }, async () => {
      const socket = await this.#connect();
      socket.resume().write(start.subarray(0, 1 + this.#random.below(20)));
      await new Promise((resolve) => socket.once('close', resolve));
    });
    return Promise.all(all).then(() => {});
  }

  /** Each comes, says some or all of a request, and goes, with a goodbye or a reset. */
  reconnect(count: number): Promise<void> {
    const bytes = Buffer.concat([this.dialect.greeting, this.dialect.mutated(this.#random)]);
    return this.#each(count, async (socket) => {
      await new Promise((resolve) => socket.write(bytes.subarray(0, this.#random.below(2 * bytes.length)), resolve));
      if (this.#random.chance(0.5)) socket.resetAndDestroy();
      else socket.destroy();
    });
  }

  /** Each sends a mutated request, and goes once the answers have stopped. */
  babble(count: number): Promise<void> {
    const requests = Array.from({ length: count }, () => this.dialect.mutated(this.#random));
    return this.#each(count, async (socket) => {
      const closed = new Promise((resolve) => socket.once('close', resolve));
      socket.setTimeout(3000, () => socket.destroy()).on('data', () => socket.setTimeout(100));
      socket.write(Buffer.concat([this.dialect.greeting, requests.pop() as Buffer]));
      await closed;
    });
  }

  leave(): void {
    for (const socket of this.#open) socket.destroy();
  }

  async #ask(socket: Socket, { request, answer }: NonNullable<Dialect['enquiry']>): Promise<string> {
    socket.write(request);
    let heard = '';
    for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
      heard += chunk;
      const found = answer.exec(heard);
      if (found) return found[0];
    }
    throw new Error(`${this.dialect.name} gave no place to begin: ${heard}`);
  }

  async #each(count: number, act: (socket: Socket) => unknown): Promise<void> {
    let left = count;
    const one = async (): Promise<void> => {
      while (left-- > 0) await act(await this.#connect());
    };
    await Promise.all(Array.from({ length: AT_ONCE }, one));
  }

  async #connect(): Promise<Socket> {
    const socket = connect({ host: '127.0.0.1', port: this.#port, noDelay: true });
    this.#open.add(socket);
    // The broker may hang up on any of them.
    socket.on('error', () => {}).on('close', () => this.#open.delete(socket));
    await once(socket, 'connect', { signal: this.#signal });
    return socket;
  }
}
