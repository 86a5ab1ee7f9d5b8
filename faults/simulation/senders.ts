/* Clients that schedule, replace, cancel, reschedule and resolve, each time through any node. */
import type { NewMessage, Target } from '../../src/core/control/types.ts';
import type { PublishOutcome } from '../../src/core/engine/requests.ts';
import { type ContentParts, newContent } from '../../src/core/message/content.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import type { Session } from '../../src/core/session.ts';
import { DAY_MS } from '../../src/core/time/units.ts';
import { type Batch, type Destination, HELD_MS, type KeyAction, type KeyCall, type Message } from './history.ts';
import type { Node } from './node.ts';
import type { Stage } from './stage.ts';

export const DELAY_MS_MAX = 3650 * DAY_MS;
/** Keeps the search for an order short. */
const CALLS_PER_KEY = 9;
const RETRY_MS = 5000;

export function contentOf(message: Pick<Message, 'to' | 'body' | 'group'>, more: object = {}): ContentParts {
  const { to, body, group } = message;
  const given = Object.entries({ ...more, 'x-message-group': group }).filter(([, value]) => value !== undefined);
  const headers = Table.of(Object.fromEntries(given.map(([name, value]) => [name, field.text(String(value))])));
  const properties = Properties.of({ headers });
  return { exchange: to === 'fanout' ? to : '', routingKey: to, properties, body: Buffer.from(body) };
}

export class Senders {
  readonly #stage: Stage;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  act(): void {
    const { random } = this.#stage;
    this.#throughAny((node, session) => {
      if (random.chance(0.02)) session.purgeQueue('purged').catch((error) => this.#stage.excuse(error));
      else if (random.chance(0.6)) this.#useKey(node, session);
      else if (random.chance(0.4)) this.#publish(node, session);
      else this.#sendBatch(node, session);
    });
  }

  /** Must be called in the node. */
  callOnKey(node: Node, session: Session, key: string, action: KeyAction, target?: Message): Promise<void> {
    const stage = this.#stage;
    const call: KeyCall = { ...stage.newCall(), action, target };
    stage.history.keys.set(key, [...(stage.history.keys.get(key) ?? []), call]);
    const named: Target = target?.id ? { id: target.id } : { key };
    return stage.ask(node, call, `${action.kind} ${key}`, () => carryOut(session, call, key, named));
  }

  #throughAny(work: (node: Node, session: Session) => void): void {
    const { random, nodes, world } = this.#stage;
    const node = random.pick(nodes);
    world.after(0, node, () => node.session && work(node, node.session));
  }

  #delay(): number {
    const { random } = this.#stage;
    return random.chance(0.1) ? 0 : this.#stage.anyScale(random.chance(0.7) ? 20_000 : DELAY_MS_MAX);
  }

  #newMessage(to: Destination, delayMs = this.#delay()): Message {
    const { history, random } = this.#stage;
    const group = to === 'ordered' ? `g${random.below(4)}` : undefined;
    const message = { body: `m${history.messages.size}`, to, delayMs, group, deliveries: [] };
    history.messages.set(message.body, message);
    return message;
  }

  #useKey(node: Node, session: Session): void {
    const { history, random } = this.#stage;
    // Mostly the latest keys, so that calls meet.
    const known = history.keys.size;
    const chosen = `k${Math.max(0, known - random.below(random.chance(0.8) ? 5 : known))}`;
    const key = (history.keys.get(chosen)?.length ?? 0) < CALLS_PER_KEY ? chosen : `k${known}`;
    const earlier = (history.keys.get(key) ?? []).flatMap(({ action }) =>
      action.kind === 'put' ? action.message : [],
    );
    const withIds = earlier.filter(({ id }) => id !== undefined);
    const target = random.chance(0.4) ? random.pick(withIds) : undefined;
    const call = (action: KeyAction, by?: Message): void => void this.callOnKey(node, session, key, action, by);
    if (earlier.length === 0 || random.chance(0.4)) {
      const message = this.#newMessage(random.pick(['plain', 'plain', 'fanout', 'fanout', 'nowhere']));
      call({ kind: 'put', message, keeps: random.chance(0.3), held: random.chance(0.25) });
    } else if (random.chance(0.35)) call({ kind: 'reschedule', delayMs: this.#delay() }, target);
    else if (random.chance(0.6)) call({ kind: random.pick(['cancel', 'inspect'] as const) }, target);
    else call({ kind: random.pick(['commit', 'commit', 'rollback'] as const) });
  }

  #newBatch(count: number): Batch {
    const { history, random } = this.#stage;
    const shared = random.chance(0.5) ? this.#delay() : undefined;
    const places = ['plain', 'fanout', 'ordered', 'retrying', 'expiring', 'limited', 'single'] as const;
    const anywhere = () => this.#newMessage(count > 20 ? 'plain' : random.pick(places), shared);
    const batch = { ...this.#stage.newCall(), messages: Array.from({ length: count }, anywhere) };
    history.batches.push(batch);
    return batch;
  }

  /** As an AMQP channel does. */
  #publish(node: Node, session: Session): void {
    const batch = this.#newBatch(1);
    const message = batch.messages[0] as Message;
    const content = newContent(contentOf(message, { 'x-deliver-in': message.delayMs }));
    void this.#stage.ask(node, batch, `publish ${message.body}`, async () => {
      const outcome = await new Promise<PublishOutcome | Error>((resolve) => {
        const sender = { refusal: undefined, published: (_: unknown, told: PublishOutcome | Error) => resolve(told) };
        session.publish({ rights: session.rights, content, mandatory: false }, sender);
      });
      if (outcome instanceof Error) throw outcome;
      return outcome === 'accepted' ? 'ok' : outcome;
    });
  }

  #sendBatch(first: Node, firstSession: Session): void {
    const stage = this.#stage;
    const { random, world } = stage;
    // Now and then more than a step takes.
    const batch = this.#newBatch(random.chance(0.003) ? 2000 : stage.anyScale(random.chance(0.1) ? 100 : 8));
    const key = batch.messages[0]?.body as string;
    const idempotency = random.chance(0.5) ? { key, fingerprint: key } : undefined;
    const messages = batch.messages.map((one) => ({ content: contentOf(one), when: { delayMs: one.delayMs } }));
    const send = (node: Node, { control }: Session): void =>
      void stage.ask(node, batch, `schedule ${messages.length} from ${key}`, async () => {
        const accepted = await control.schedule(messages, { idempotency });
        for (const [index, { dueAt }] of accepted.entries()) (batch.messages[index] as Message).dueAt = dueAt;
        return 'ok';
      });
    const insist = (): void => {
      if (batch.answer !== undefined || !stage.stormy) return;
      this.#throughAny(send);
      world.after(RETRY_MS, world.outside, insist);
    };
    send(first, firstSession);
    if (idempotency) world.after(random.below(RETRY_MS), world.outside, insist);
  }
}

async function carryOut({ control }: Session, call: KeyCall, key: string, target: Target): Promise<string> {
  const { action } = call;
  if (action.kind === 'put') {
    const { message, keeps, held } = action;
    const content = contentOf(message, { 'x-schedule-key': key, 'x-schedule-mode': keeps ? 'keep' : 'replace' });
    const hold = held ? { checkEveryMs: HELD_MS, checksMax: 1 } : undefined;
    const request: NewMessage = { content, when: { delayMs: message.delayMs }, hold };
    const [accepted] = await control.schedule([request]);
    call.dueAt = accepted?.dueAt;
    if (accepted?.outcome !== 'kept') message.id = accepted?.id;
    return String(accepted?.outcome);
  }
  if (action.kind === 'cancel') await control.cancel(target);
  else if (action.kind === 'rollback') await control.resolve(target, 'rollback');
  else if (action.kind === 'commit') call.dueAt = (await control.resolve(target, 'commit')).dueAt;
  else {
    const { dueAt, content } = await (action.kind === 'reschedule'
      ? control.reschedule(target, { delayMs: action.delayMs })
      : control.inspect(target));
    Object.assign(call, { dueAt, shown: String(content?.body) });
  }
  return 'ok';
}
