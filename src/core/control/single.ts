/*
 * Scheduling for a protocol that has a request for each message, and thousands under way. The promises and closures of
 * a batch would outlive a young collection, and cost more than the message does. So this is one object.
 */
import type { Rights } from '../access/rights.ts';
import { type Gate, weightOf } from '../engine/gate.ts';
import { wantKey } from '../engine/publishing.ts';
import type { Answer, Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import type { Wants } from '../engine/step.ts';
import { type Content, newContent } from '../message/content.ts';
import type { Pending } from '../message/entry.ts';
import { check } from './scheduling.ts';
import type { NewMessage } from './types.ts';

export class SingleScheduling implements Operation<Pending>, Answer<Pending> {
  readonly bytes: number;
  readonly #gate: Gate;
  readonly #rights: Rights;
  readonly #message: NewMessage;
  readonly #content: Content;
  readonly #answer: Answer<Pending>;

  constructor(gate: Gate, rights: Rights, message: NewMessage, answer: Answer<Pending>) {
    this.#gate = gate;
    this.#rights = rights;
    this.#message = message;
    this.#content = newContent(message.content);
    this.#answer = answer;
    this.bytes = weightOf(this.#content);
    gate.enter(this.bytes);
  }

  prepare(wants: Wants): void {
    wantKey(wants, this.#rights.vhost, this.#content);
  }

  decide(scope: Scope): () => Pending {
    const { entry } = check(scope, this.#rights, this.#message, this.#content)();
    return () => entry;
  }

  resolve(entry: Pending): void {
    this.#gate.leave(this.bytes);
    this.#answer.resolve(entry);
  }

  reject(error: unknown): void {
    this.#gate.leave(this.bytes);
    this.#answer.reject(error);
  }
}
