/* What a request's method, path and query ask for. */
import { quote } from '../../core/time/typed.ts';
import { inNamespace } from '../../core/topics/names.ts';
import { AliyunError, type ErrorCode } from './errors.ts';

/** By method and `trans`. */
const OPERATIONS = {
  POST: 'publish',
  GET: 'consume',
  'GET order': 'consumeOrderly',
  'GET pop': 'fetchHalves',
  DELETE: 'ack',
  'DELETE commit': 'commit',
  'DELETE rollback': 'rollback',
} as const;

export type Operation = (typeof OPERATIONS)[keyof typeof OPERATIONS];

const MESSAGES_MAX = 16;
const WAIT_SECONDS_MAX = 30;

export class Target {
  readonly operation: Operation;
  /** With its namespace. */
  readonly topic: string;
  readonly #query = new Map<string, string>();

  constructor(method: string, url: string) {
    const [, topic, query = ''] = /^\/topics\/([^/?]+)\/messages\/?(?:\?(.*))?$/.exec(url) ?? [];
    if (!topic || !(method in OPERATIONS))
      throw new AliyunError('InvalidRequestURL', 'this port serves only POST, GET and DELETE /topics/TOPIC/messages');
    for (const pair of query.split('&').filter(Boolean)) {
      const [name = '', ...rest] = pair
        .split('=')
        .map((part) => decode(part.replaceAll('+', ' '), 'InvalidQueryString'));
      if (this.#query.has(name)) throw new AliyunError('InvalidQueryString', `${quote(name)} is in the query twice`);
      this.#query.set(name, rest.join('='));
    }
    const trans = this.#query.get('trans');
    const key = trans ? `${method} ${trans}` : method;
    if (!(key in OPERATIONS))
      throw new AliyunError('InvalidQueryString', 'trans is order or pop in a GET, and commit or rollback in a DELETE');
    this.operation = OPERATIONS[key as keyof typeof OPERATIONS];
    this.topic = inNamespace(this.#query.get('ns'), decode(topic, 'InvalidRequestURL'));
  }

  /** With its namespace. */
  get group(): string {
    const group = this.#query.get('consumer');
    if (!group) throw new AliyunError('InvalidArgument', 'name the group, as in ?consumer=GID_shop');
    return inNamespace(this.#query.get('ns'), group);
  }

  /** As in `a||b`. */
  get tags(): string {
    return this.#query.get('tag') || '*';
  }

  get max(): number {
    return this.#count('numOfMessages', 1, MESSAGES_MAX);
  }

  get waitMs(): number {
    return this.#count('waitseconds', 0, WAIT_SECONDS_MAX) * 1000;
  }

  #count(name: string, min: number, max: number): number {
    const text = this.#query.get(name) ?? String(min);
    if (/^\d{1,9}$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new AliyunError('InvalidArgument', `${name} must be from ${min} to ${max}, not ${quote(text)}`);
  }
}

function decode(text: string, code: ErrorCode): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new AliyunError(
      code,
      'the URL must be percent-encoded UTF-8; give a namespace as the instance id, not with %',
    );
  }
}
