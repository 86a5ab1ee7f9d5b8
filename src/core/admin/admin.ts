import type { Resource, Rights, Role } from '../access/rights.ts';
import { DELAYED_EXCHANGES } from '../bridging/delayed-exchanges.ts';
import { deadLetterTargets } from '../doctor/dead-letter-paths.ts';
import { operationOf } from '../engine/requests.ts';
import { orRefusal, Refusal } from '../errors.ts';
import type { NodeId } from '../message/entry.ts';
import type { Services } from '../services.ts';
import type { Caller, Edit } from '../topology/edit.ts';
import { laneOf } from '../topology/lane.ts';
import type { Policy } from '../topology/policy.ts';
import { deletePolicy, type PolicyOptions, putPolicy, requirePolicy, withPolicy } from '../topology/policy-commands.ts';
import { afterForecast } from '../topology/policy-forecast.ts';
import type { Vhost } from '../topology/topology.ts';
import {
  type LimitChanges,
  type ReleaseChange,
  setLaneRelease,
  setLimits,
  setTracing,
  setVhostRelease,
  TRACE_RETENTION_MS,
} from '../topology/vhost-commands.ts';
import {
  DEFAULT_LIMITS,
  LIMITS,
  RELEASE_RULES,
  type ReleaseRule,
  releaseRuleOf,
  TRACING,
  UNRULED,
  type VhostLimits,
} from '../topology/vhost-rules.ts';
import { byName, type Description, describePolicy, describeVhost, type PolicyDescription } from './description.ts';

export interface VhostSettings {
  /** All of them, as they hold. */
  readonly limits: VhostLimits;
  /** Those that are not left to their defaults. */
  readonly limitsSet: Partial<VhostLimits>;
  /** Undefined while it is off. */
  readonly tracing: { readonly retentionMs: number } | undefined;
}

export interface ReleaseRules {
  /** For each lane that has no rule of its own. The rate is each lane's, not their sum. */
  readonly vhost: ReleaseRule;
  /** Those that have a rule of their own, as it holds together with the vhost's. */
  readonly lanes: (Resource & ReleaseRule)[];
}

/** A description, with what else it takes to tell how messages travel. */
export interface Survey extends Description {
  /** The names of the queues that the dead letters of the described ones may reach. */
  readonly deadLetterTargets: ReadonlySet<string>;
  readonly delayLevelsMs: readonly number[];
}

export interface NodeDescription {
  readonly id: NodeId;
  readonly isSelf: boolean;
  /** In all vhosts of the store. */
  readonly consumers: number;
}

/** Also to resume the lane, and to set its rate. */
export function mayPause(rights: Rights, lane: Resource): boolean {
  return rights.hasRole('policymaker') || rights.may('configure', lane);
}

/** An operator's view of one vhost. Reads are steps too, so that they see what any node has confirmed. */
export class Admin {
  readonly #services: Services;
  readonly #rights: Rights;
  readonly #vhost: string;

  constructor(services: Services, { rights, vhost }: Caller) {
    this.#services = services;
    this.#rights = rights;
    this.#vhost = vhost;
  }

  /** With `only`, just that queue or exchange and its bindings: nothing, if it is missing or may not be seen. */
  async describe(only?: Resource): Promise<Description> {
    const { engine, store } = this.#services;
    const topology = await engine.command((edit) => edit.topology);
    return describeVhost(topology, await store.counts(), this.#rights, only);
  }

  async survey(): Promise<Survey> {
    const { engine, store } = this.#services;
    const { topology, time } = await engine.operate(operationOf(({ topology, time }) => ({ topology, time })));
    const description = describeVhost(topology, await store.counts(), this.#rights);
    const sources = [...topology.vhost(this.#vhost).queues.values()].filter((queue) => this.#rights.maySee(queue));
    const targets = new Set(Array.from(deadLetterTargets(sources), ({ name }) => name));
    return { ...description, deadLetterTargets: targets, delayLevelsMs: time.delayLevelsMs };
  }

  /** The upstream's exchanges that were declared through the front as delayed, each with its `x-delayed-type`. */
  frontExchanges(): Promise<{ name: string; type: string }[]> {
    return this.#services.engine.command(({ topology: { registry } }) =>
      Array.from(registry.inVhost(DELAYED_EXCHANGES, this.#vhost), ([name, { type }]) => ({ name, type }))
        .filter(({ name }) => this.#rights.maySee({ kind: 'exchange', name }))
        .sort(byName),
    );
  }

  /** Those that share the vhost's store, and have not ended. */
  nodes(): Promise<NodeDescription[]> {
    return this.#as('monitoring', ({ attempt, topology }) => {
      const consumers = new Map<NodeId, number>();
      for (const queue of topology.queues.values()) {
        for (const { node } of queue.consumers.values()) consumers.set(node, (consumers.get(node) ?? 0) + 1);
      }
      const self = this.#services.store.node;
      return [...attempt.view.nodes]
        .sort()
        .map((id) => ({ id, isSelf: id === self, consumers: consumers.get(id) ?? 0 }));
    });
  }

  policies(): Promise<PolicyDescription[]> {
    return this.#as(this.#policyReader, ({ topology }) =>
      topology.vhost(this.#vhost).policies.map(describePolicy).sort(byName),
    );
  }

  policy(name: string): Promise<PolicyDescription> {
    return this.#as(this.#policyReader, ({ topology }) =>
      describePolicy(requirePolicy(topology.vhost(this.#vhost), name)),
    );
  }

  async putPolicy(name: string, options: PolicyOptions): Promise<{ created: boolean }> {
    const created = await this.#changePolicies(
      (vhost) => withPolicy(vhost, name, options).after,
      (edit) => putPolicy(edit, this.#vhost, name, options),
    );
    return { created };
  }

  deletePolicy(name: string): Promise<void> {
    return this.#changePolicies(
      ({ policies }) => policies.filter((policy) => policy.name !== name),
      (edit) => deletePolicy(edit, this.#vhost, name),
    );
  }

  #changePolicies<T>(after: (vhost: Vhost) => readonly Policy[], change: (edit: Edit) => T): Promise<T> {
    const vhost = this.#services.engine.topology.vhost(this.#vhost);
    // This node's copy may be behind, so only the step may refuse.
    const foreseen = (): readonly Policy[] | undefined => {
      const policies = this.#rights.hasRole('policymaker') ? orRefusal(() => after(vhost)) : undefined;
      return policies instanceof Refusal ? undefined : policies;
    };
    return afterForecast(vhost, foreseen, () => this.#as('policymaker', change));
  }

  settings(): Promise<VhostSettings> {
    return this.#services.engine.command(({ topology: { registry } }) => {
      const limitsSet = registry.get(LIMITS, this.#vhost, '') ?? {};
      const tracing = registry.get(TRACING, this.#vhost, '');
      return { limits: { ...DEFAULT_LIMITS, ...limitsSet }, limitsSet, tracing };
    });
  }

  /** What is over a new limit stays, and more is refused. */
  setLimits(changes: LimitChanges): Promise<void> {
    return this.#as('administrator', (edit) => setLimits(edit, this.#vhost, changes));
  }

  /** Without a `retentionMs` it keeps the one that it has, or a day. */
  setTracing({ on, retentionMs }: { on: boolean; retentionMs?: number | undefined }): Promise<void> {
    return this.#as('administrator', (edit) => {
      const before = edit.topology.registry.get(TRACING, this.#vhost, '')?.retentionMs;
      setTracing(edit, this.#vhost, on ? (retentionMs ?? before ?? TRACE_RETENTION_MS.usual) : undefined);
    });
  }

  releaseRules(): Promise<ReleaseRules> {
    return this.#services.engine.command(({ topology: { registry } }) => {
      const ruleOf = (id: string): ReleaseRule => releaseRuleOf(registry, this.#vhost, id) ?? UNRULED;
      const lanes = [...registry.inVhost(RELEASE_RULES, this.#vhost).keys()].flatMap((id) => {
        if (id === '') return [];
        const { kind, name } = laneOf(id);
        return this.#rights.maySee({ kind, name }) ? [{ kind, name, ...ruleOf(id) }] : [];
      });
      return { vhost: ruleOf(''), lanes: lanes.sort(byName) };
    });
  }

  /** Pauses, resumes or sets a rate. Without a lane it is for the whole vhost. */
  setRelease(lane: Resource | undefined, change: ReleaseChange): Promise<void> {
    if (!lane) return this.#as('policymaker', (edit) => setVhostRelease(edit, this.#vhost, change));
    return this.#services.engine.command((edit) => {
      if (!mayPause(this.#rights, lane)) this.#rights.require('configure', lane);
      setLaneRelease(edit, { vhost: this.#vhost, kind: lane.kind, name: lane.name }, change);
    });
  }

  get #policyReader(): Role {
    return this.#rights.hasRole('monitoring') ? 'monitoring' : 'policymaker';
  }

  #as<T>(role: Role, decide: (edit: Edit) => T): Promise<T> {
    return this.#services.engine.command((edit) => {
      this.#rights.requireRole(role);
      return decide(edit);
    });
  }
}
