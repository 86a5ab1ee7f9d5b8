/* A policy sets rules on the queues and exchanges whose names match its pattern. Only the first that matches counts. */
import { compilePattern, type PatternCost } from '../access/patterns.ts';
import { Refusal } from '../errors.ts';
import { CANCEL_EXCHANGE, FRONT_QUEUE } from '../message/labels.ts';
import { type Field, field, Table } from '../message/table.ts';
import { quote } from '../time/typed.ts';
import { Arguments, describe } from './arguments.ts';
import type { ExchangeDefinition, QueueDefinition } from './definitions.ts';
import { indexOf } from './policy-index.ts';
import { queueTypeOf } from './queue-rules.ts';
import { type QueueSettings, queueSettingsOf } from './queue-settings.ts';
import { Register, type Registry } from './registry.ts';

export const POLICY_TARGETS = ['all', 'queues', 'classic_queues', 'quorum_queues', 'exchanges'] as const;
export type PolicyTarget = (typeof POLICY_TARGETS)[number];

export const POLICY_KEYS: readonly string[] = [
  'message-ttl',
  'expires',
  'max-length',
  'max-length-bytes',
  'overflow',
  'dead-letter-exchange',
  'dead-letter-routing-key',
  'delivery-limit',
  'retry-delays',
  'delayed-retry-type',
  'delayed-retry-min',
  'delayed-retry-max',
  'alternate-exchange',
];

/** As in RabbitMQ, a policy with one of these passes over the other type of queue. They set nothing else. */
const KEYS_OF_ONE_TYPE = {
  classic: ['queue-mode', 'queue-master-locator'],
  quorum: ['dead-letter-strategy', 'target-group-size', 'max-in-memory-length', 'max-in-memory-bytes'],
};

/** Accepted, as the arguments of the same names are. */
export const INERT_POLICY_KEYS: readonly string[] = [
  'queue-version',
  'queue-leader-locator',
  ...Object.values(KEYS_OF_ONE_TYPE).flat(),
];

type Sort = 'classic' | 'quorum' | 'exchange';

const SORTS: Record<PolicyTarget, readonly Sort[]> = {
  all: ['classic', 'quorum', 'exchange'],
  queues: ['classic', 'quorum'],
  classic_queues: ['classic'],
  quorum_queues: ['quorum'],
  exchanges: ['exchange'],
};

export type PolicyDefinition = Readonly<Record<string, string | number | readonly (string | number)[]>>;

export interface PolicyRecord {
  readonly pattern: string;
  readonly applyTo: PolicyTarget;
  readonly priority: number;
  readonly definition: PolicyDefinition;
}

export interface Policy extends PolicyRecord, PatternCost {
  readonly name: string;
  /** What every name that it matches begins with. */
  readonly prefix: string;
  readonly settings: QueueSettings;
  readonly alternate: string | undefined;
  matches(sort: Sort, name: string): boolean;
}

export const POLICIES = new Register<PolicyRecord>('policy');

const compiled = new WeakMap<PolicyRecord, Policy>();

/** The same object for as long as the record is the same. Refuses a pattern or a value that is wrong. */
export function policyOf(vhost: string, name: string, record: PolicyRecord): Policy {
  let policy = compiled.get(record);
  if (!policy) {
    const pattern = compilePattern(record.pattern);
    const subject = describe('policy', { vhost, name });
    const fields = Object.entries(record.definition).map(([key, value]) => [key, fieldOf(value, key, subject)]);
    const args = new Arguments(Table.of(Object.fromEntries(fields)), subject);
    const sorts = sortsOf(record);
    const { prefix, decides } = prefixOf(record.pattern);
    policy = {
      ...record,
      name,
      prefix,
      parts: pattern.parts,
      weight: decides ? 1 : pattern.weight,
      settings: queueSettingsOf(args, ''),
      alternate: args.name('alternate-exchange'),
      matches: (sort, candidate) =>
        sorts.includes(sort) && (decides ? candidate.startsWith(prefix) : pattern.test(candidate)),
    };
    compiled.set(record, policy);
  }
  return policy;
}

export function policiesIn(registry: Registry, vhost: string): Policy[] {
  return ranked(Array.from(registry.inVhost(POLICIES, vhost), ([name, record]) => policyOf(vhost, name, record)));
}

/** RabbitMQ leaves a tie to chance. Here the name decides, so that all nodes agree. */
export function ranked(policies: readonly Policy[]): Policy[] {
  return policies.toSorted(byRank);
}

const byRank = (a: Policy, b: Policy): number => b.priority - a.priority || (a.name < b.name ? -1 : 1);

type Governed = QueueDefinition | ExchangeDefinition;

export function policyFor(policies: readonly Policy[], definition: Governed): Policy | undefined {
  if (policies.length === 0) return undefined;
  const sort = sortOf(definition);
  if (!sort) return undefined;
  let best: Policy | undefined;
  for (let group = indexOf(policies).groupFor(definition.name); group; group = group.wider) {
    for (const policy of group.policies) {
      if (best && byRank(best, policy) < 0) break;
      if (policy.matches(sort, definition.name)) best = policy;
    }
  }
  return best;
}

/** The name of each one's policy, were the policies to become others. */
type Winners = Map<Governed, string | undefined>;

/** By the policies that are in force, so a forecast is dropped with them. */
const forecasts = new WeakMap<readonly Policy[], { readonly of: string; readonly winners: Winners }>();

/** A policy is compiled anew once it has been stored, so lists are compared by what they say. */
const textOf = (policies: readonly Policy[]): string =>
  JSON.stringify(policies.map((policy) => [policy.name, policy.pattern, sortsOf(policy)]));

/** For the caller to fill. `successionOf` then matches only the names that are missing from it. */
export function newForecast(before: readonly Policy[], after: readonly Policy[]): Winners {
  const winners: Winners = new Map();
  forecasts.set(before, { of: textOf(after), winners });
  return winners;
}

/** Finds each one's policy after a change, without matching again the patterns that it has been matched against. */
export function successionOf(
  before: readonly Policy[],
  after: readonly Policy[],
): (governed: { readonly definition: Governed; readonly policy: Policy | undefined }) => Policy | undefined {
  const [old, kept] = [new Set(before), new Set(after)];
  const added = after.filter((policy) => !old.has(policy));
  const forecast = forecasts.get(before);
  const winners = forecast?.of === textOf(after) ? forecast.winners : undefined;
  const byName = new Map<string | undefined, Policy>(after.map((policy) => [policy.name, policy]));
  return ({ definition, policy }) => {
    if (winners?.has(definition)) return byName.get(winners.get(definition));
    if (policy && !kept.has(policy)) return policyFor(after, definition);
    const rival = policyFor(added, definition);
    return rival && (!policy || byRank(rival, policy) < 0) ? rival : policy;
  };
}

function sortOf(definition: Governed): Sort | undefined {
  // A limit or a dead-letter exchange there would drop or divert what clients of the front were promised.
  if (definition.kind === 'queue' && definition.name === FRONT_QUEUE) return undefined;
  if (definition.kind === 'queue') return queueTypeOf(definition.arguments, describe('queue', definition));
  // These route by rules of their own, and could not honour an alternate.
  return definition.name === '' || definition.name === CANCEL_EXCHANGE ? undefined : 'exchange';
}

function sortsOf({ applyTo, definition }: PolicyRecord): Sort[] {
  const has = (keys: readonly string[]): boolean => keys.some((key) => key in definition);
  return SORTS[applyTo].filter(
    (sort) => sort === 'exchange' || !has(KEYS_OF_ONE_TYPE[sort === 'classic' ? 'quorum' : 'classic']),
  );
}

/** What every match begins with, and whether all that begins so is a match. */
function prefixOf(pattern: string): { prefix: string; decides: boolean } {
  const [read = '', plain = ''] = /^\^((?:(?:[\w:/-]|\\\.)(?![?*{]))*)/.exec(pattern) ?? [];
  if (pattern.includes('|')) return { prefix: '', decides: false };
  return { prefix: plain.replaceAll('\\', ''), decides: ['', '.*'].includes(pattern.slice(read.length)) };
}

function fieldOf(value: unknown, key: string, subject: string, inList = false): Field {
  if (typeof value === 'string') return field.text(value);
  if (Number.isSafeInteger(value)) return field.integer(value as number);
  if (Array.isArray(value) && !inList) return field.array(value.map((item) => fieldOf(item, key, subject, true)));
  throw new Refusal('invalid-argument', `invalid arg ${quote(key)} for ${subject}: expected text or a whole number`);
}
