/*
 * Small named records that every node keeps in memory: users, policies, limits and the like. They are definitions, so
 * they are stored, shared between nodes, migrated and backed up with the rest of the topology.
 */

export interface Registration<T = unknown> {
  readonly kind: 'registration';
  readonly register: string;
  /** Empty for what belongs to no vhost. */
  readonly vhost: string;
  readonly name: string;
  /** Plain JSON. It is a new object whenever it changes, so it can key a cache. */
  readonly value: T;
}

/** One sort of record. Its name is stored, and so is fixed. */
export class Register<T> {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  /** For `Edit.put`, or for `Edit.drop`. */
  entry(vhost: string, name: string, value: T): Registration<T> {
    return { kind: 'registration', register: this.name, vhost, name, value };
  }
}

const NONE: ReadonlyMap<string, never> = new Map<string, never>();

export class Registry {
  /** By register, vhost and name. */
  readonly #values = new Map<string, Map<string, Map<string, unknown>>>();

  get<T>(register: Register<T>, vhost: string, name: string): T | undefined {
    return this.inVhost(register, vhost).get(name);
  }

  inVhost<T>(register: Register<T>, vhost: string): ReadonlyMap<string, T> {
    return (this.#values.get(register.name)?.get(vhost) as Map<string, T> | undefined) ?? NONE;
  }

  all<T>(register: Register<T>): Registration<T>[] {
    return [...(this.#values.get(register.name) ?? [])].flatMap(([vhost, values]) =>
      Array.from(values, ([name, value]) => register.entry(vhost, name, value as T)),
    );
  }

  /** Of every register. */
  allInVhost(vhost: string): Registration[] {
    return [...this.#values.keys()].flatMap((name) => this.all(new Register(name)).filter((r) => r.vhost === vhost));
  }

  put({ register, vhost, name, value }: Registration): void {
    const vhosts = this.#values.get(register) ?? new Map<string, Map<string, unknown>>();
    this.#values.set(register, vhosts.set(vhost, (vhosts.get(vhost) ?? new Map<string, unknown>()).set(name, value)));
  }

  drop({ register, vhost, name }: Registration): void {
    const vhosts = this.#values.get(register);
    const values = vhosts?.get(vhost);
    if (values?.delete(name) && values.size === 0) vhosts?.delete(vhost);
  }
}
