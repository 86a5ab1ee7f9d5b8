/* RocketMQ's Java clients, each library in a JVM that takes orders on its input. See rocketmq/Driver.java. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, onTestFinished } from 'vitest';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { QUICK_START } from '../../bench/servers/kafka.ts';
import { deferred } from '../../src/core/deferred.ts';
import { askDesk } from './kept-server.ts';
import { classPath } from './rocketmq-setup.ts';

export const APACHE = ['apache-4', 'apache-5'];
export const LIBRARIES = [...APACHE, 'ons'];

const ERRORS_KEPT = 4000;
const GOODBYE_MS = 200;
const shared = new Map();

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 10 });

/** The arguments of `java` for a class of the drivers or the examples. */
export async function javaArguments(library, main) {
  const { home } = await askDesk(inject('rocketmq'));
  const properties = {
    'user.home': home,
    'java.io.tmpdir': home,
    'jdk.net.hosts.file': join(home, 'hosts'),
    // Otherwise 5.x waits a second before it takes its first queues.
    'rocketmq.client.rebalance.minInterval': 10,
  };
  const flags = Object.entries(properties).map(([name, value]) => `-D${name}=${value}`);
  return [...QUICK_START, '-Xmx256m', ...flags, '-cp', [home, classPath(library)].join(delimiter), main];
}

/** The JVM that this worker's tests share. It ends with the worker. */
export function sharedJvm(library) {
  if (!shared.has(library)) shared.set(library, Jvm.start(library));
  return shared.get(library);
}

/** One to kill. */
export async function privateJvm(library) {
  const jvm = await Jvm.start(library);
  onTestFinished(() => jvm.kill());
  return jvm;
}

class Jvm {
  #child;
  #exited = deferred();
  #calls = new Map();
  #listeners = new Map();
  #lastId = 0;
  #ended;

  static async start(library) {
    return new Jvm(spawn('java', await javaArguments(library, library === 'ons' ? 'OnsDriver' : 'ApacheDriver')));
  }

  constructor(child) {
    this.#child = child;
    let errors = '';
    const note = (text) => {
      errors = (errors + text).slice(-ERRORS_KEPT);
    };
    for (const source of [child, child.stdin]) source.on('error', note);
    child.stderr.on('data', note);
    createInterface({ input: child.stdout }).on('line', (line) => this.#read(JSON.parse(line)));
    child.on('close', () => {
      this.#ended = new Error(`the JVM has ended: ${errors}`);
      for (const call of this.#calls.values()) call.reject(this.#ended);
      this.#exited.resolve();
    });
  }

  /** With SIGKILL. */
  kill() {
    this.#child.kill('SIGKILL');
    return this.#exited.promise;
  }

  /**
   * A message is its body, or `{ body, topic, tag, keys, properties, orderKey, settings }`, where `settings` go to the
   * library's setters. Each way to send resolves to the id that the library reports. With `check`, which answers
   * check-backs with `commit`, `rollback` or `unknown`, it is transactional.
   */
  async producer(node, { check, topic = 'orders', ...options } = {}) {
    const client = await this.#open('producer', node, { group: 'shop', transactional: !!check, ...options }, check);
    const send = (how, messages, outcome) =>
      client.call('send', { how, outcome, messages: messages.map((message) => toDriver(topic, message)) });
    return {
      checked: client.seen,
      close: client.close,
      send: (message, how = 'sync') => send(how, [message]),
      sendBatch: (messages) => send('batch', messages),
      sendInTransaction: (message, outcome) => send('transaction', [message], outcome),
      /** Only 5.x can. */
      recall: (messageId) => client.call('recall', { messageId }),
    };
  }

  /** A push consumer. `handle` answers `done`, which is the default, `later` or, to Apache's, `level N`. */
  async consumer(node, { handle = () => 'done', ...options } = {}) {
    const client = await this.#open(
      'consumer',
      node,
      { group: 'billing', topic: 'orders', tags: '*', ...options },
      handle,
    );
    return {
      received: client.seen,
      close: client.close,
      bodies: () => client.seen.map(({ body }) => body),
      /** All that it has been given, once that is `count` or more. */
      async receive(count) {
        await eventually(() => client.seen.length).toBeGreaterThanOrEqual(count);
        return [...client.seen];
      },
      /** Asks for the offset at a time long past. Only Apache's can. */
      rewind: (topic) => client.call('rewind', { topic }),
    };
  }

  /** `nodes` is one name server, or several. */
  async #open(kind, nodes, options, decide) {
    const addresses = [nodes].flat().map(({ rocketmqPort }) => `${LOOPBACK}:${rocketmqPort}`);
    const name = randomUUID();
    const seen = [];
    const closing = deferred();
    this.#listeners.set(name, (message) => {
      seen.push(message);
      // A listener that the test keeps waiting would hold up the client's shutdown.
      return Promise.race([decide(message), closing.promise]);
    });
    const call = (action, request) => this.#call({ action, name, ...request });
    await call(kind, { settings: {}, ...options, address: addresses.join(';') });
    let closed;
    const close = async () => {
      closing.resolve(kind === 'consumer' ? 'later' : 'unknown');
      closed ??= this.#ended ?? call('close');
      await closed;
    };
    // A client of 5.x says goodbye at once, and then waits up to 3 s for a thread of its own.
    onTestFinished(() => Promise.race([close(), sleep(GOODBYE_MS)]));
    return { seen, call, close };
  }

  #call(request) {
    if (this.#ended) return Promise.reject(this.#ended);
    const call = deferred();
    this.#calls.set(++this.#lastId, call);
    this.#write({ id: this.#lastId, ...request });
    return call.promise;
  }

  async #read({ id, result, error, question, name, message }) {
    if (question) {
      const bytes = Buffer.from(message.body, 'base64');
      const answer = await this.#listeners.get(name)({ ...message, bytes, body: bytes.toString() });
      return this.#write({ question, answer });
    }
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return error ? call.reject(new Error(error)) : call.resolve(result);
  }

  #write(line) {
    this.#child.stdin.write(`${JSON.stringify(line)}\n`);
  }
}

function toDriver(topic, message) {
  const { body, ...rest } = typeof message === 'string' ? { body: message } : message;
  return { topic, properties: {}, settings: {}, ...rest, body: Buffer.from(body).toString('base64') };
}
