/* RabbitMQ has an ordinary exchange where the client declared a delayed one, and only Tarry knows the difference. */
import type { Method } from '../../../amqp/codec/methods.ts';
import { Refusal } from '../../../core/errors.ts';
import { textOf } from '../../../core/message/table.ts';
import { Arguments, describe } from '../../../core/topology/arguments.ts';
import type { Shared } from './link.ts';
import { Permits } from './permits.ts';
import { Recent } from './recent.ts';
import type { SideChannel } from './side-channel.ts';

const DELAYED_TYPE = 'x-delayed-message';
/** For each new fleeting exchange. With two, those that have gone come to about as many as those that have not. */
const LOOKS = 2;

/** Sends a method on the client's channel, and says whether RabbitMQ agreed. */
type Ask = (method: Method) => Promise<boolean>;

/** The exchanges of one connection's vhost. */
export class Exchanges {
  readonly permits: Permits;
  readonly #vhost: string;
  readonly #side: SideChannel;
  readonly #shared: Shared;
  readonly #undelayed: Recent<true>;

  constructor(vhost: string, side: SideChannel, shared: Shared) {
    this.#vhost = vhost;
    this.#side = side;
    this.#shared = shared;
    this.#undelayed = new Recent(shared.clock);
    this.permits = new Permits(side, shared.clock, (name) => this.#typeOf(name));
  }

  /** A promise means: ask again when it has resolved. Another node may only just have been told of the exchange. */
  delays(name: string): boolean | Promise<void> {
    if (this.#typeOf(name) !== undefined) return true;
    if (name !== '' && !this.#undelayed.get(name)) {
      return this.#shared.door.sync(this.#vhost).then(() => this.#undelayed.set(name, true));
    }
    return false;
  }

  delayIgnored(name: string): void {
    this.#shared.warnings.delayIgnored(this.#vhost, name);
  }

  async declare(method: Method<'exchange.declare'>, ask: Ask): Promise<boolean> {
    if (method.passive) return ask(method);
    const done = await (method.type === DELAYED_TYPE
      ? this.#declareDelayed(method, ask)
      : this.#declareOrdinary(method, ask));
    if (done) this.notice(method);
    return done;
  }

  async delete(method: Method<'exchange.delete'>, ask: Ask): Promise<boolean> {
    const done = await this.#shared.door.forgetIf(this.#vhost, method.exchange, () => ask(method));
    if (done) this.permits.forget();
    return done;
  }

  /** Looks for a way into an exchange that does not lead through the front. */
  notice(method: Method<'exchange.declare' | 'exchange.bind' | 'queue.declare'>): void {
    const { warnings } = this.#shared;
    if (method.name === 'exchange.bind') {
      warnings.reaches(this.#vhost, method.destination, `is bound to the exchange ${JSON.stringify(method.source)}`);
      return;
    }
    const isQueue = method.name === 'queue.declare';
    const argument = method.arguments.get(isQueue ? 'x-dead-letter-exchange' : 'alternate-exchange');
    const target = argument && textOf(argument);
    if (!target) return;
    const how = isQueue
      ? `gets the dead letters of the queue ${JSON.stringify(method.queue)}`
      : `is the alternate of the exchange ${JSON.stringify(method.exchange)}`;
    warnings.reaches(this.#vhost, target, how);
  }

  end(): void {
    this.permits.forget();
    this.#undelayed.clear();
  }

  async #declareDelayed(method: Method<'exchange.declare'>, ask: Ask): Promise<boolean> {
    const { exchange } = method;
    const args = new Arguments(method.arguments, this.#describe(exchange));
    let type = args.name('x-delayed-type');
    if (type === undefined || type === DELAYED_TYPE) {
      throw args.invalid('x-delayed-type', `an ${DELAYED_TYPE} exchange needs it, as a type such as direct or topic`);
    }
    // The plugin does not compare it, and keeps the first.
    const known = this.#typeOf(exchange);
    if (known !== undefined && known !== type && !(await this.#side.lacksExchange(exchange))) type = known;
    const fleeting = method.autoDelete || !method.durable;
    if (fleeting && known === undefined) await this.#forgetSomeGone();
    if (!(await ask({ ...method, type }))) return false;
    await this.#shared.door.remember(this.#vhost, exchange, type, { fleeting });
    this.#shared.warnings.declaredDelayed(this.#vhost, exchange);
    return true;
  }

  /** An exchange with a name that is used once is never heard of again after RabbitMQ has removed it. */
  async #forgetSomeGone(): Promise<void> {
    const { door } = this.#shared;
    const names = door.someFleeting(this.#vhost, LOOKS);
    await Promise.all(names.map((name) => door.forgetIf(this.#vhost, name, () => this.#side.lacksExchange(name))));
  }

  /** If RabbitMQ lacks a remembered exchange, or takes it with another type, it has gone behind the front's back. */
  async #declareOrdinary(method: Method<'exchange.declare'>, ask: Ask): Promise<boolean> {
    const { exchange, type } = method;
    const conflicts = this.#typeOf(exchange) === type && !(await this.#side.lacksExchange(exchange));
    if (!conflicts) return this.#shared.door.forgetIf(this.#vhost, exchange, () => ask(method));
    // Asked even so, because a missing permission comes first.
    if (!(await ask(method))) return false;
    const what = `inequivalent arg 'type' for ${this.#describe(exchange)}`;
    throw new Refusal(
      'conflict',
      `${what}: received '${type}' but current is '${DELAYED_TYPE}'; delete it through the front first`,
    );
  }

  #typeOf(name: string): string | undefined {
    return this.#shared.door.delayedType(this.#vhost, name);
  }

  #describe(name: string): string {
    return describe('exchange', { vhost: this.#vhost, name });
  }
}
