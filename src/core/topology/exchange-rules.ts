import { Refusal } from '../errors.ts';
import { MATCH_TYPES, type MatchType } from '../routing/matchers.ts';
import { Arguments, describe } from './arguments.ts';
import type { ExchangeDefinition } from './definitions.ts';
import type { Policy } from './policy.ts';

/** What an exchange's type, arguments and policy mean. */
export interface ExchangeRules {
  readonly match: MatchType;
  /** Whether it holds back messages that have an `x-delay`. */
  readonly delayed: boolean;
  readonly alternate: string | undefined;
}

const DELAYED_TYPE = 'x-delayed-message';

export function exchangeRulesOf(definition: ExchangeDefinition, policy?: Policy): ExchangeRules {
  const args = new Arguments(definition.arguments, describe('exchange', definition));
  const delayed = definition.type === DELAYED_TYPE;
  const match = delayed
    ? args.choice('x-delayed-type', MATCH_TYPES)
    : MATCH_TYPES.find((type) => type === definition.type);
  // An empty name means no alternate, and not the default exchange.
  if (match) return { match, delayed, alternate: (args.name('alternate-exchange') ?? policy?.alternate) || undefined };
  const types = MATCH_TYPES.join(', ');
  if (delayed) throw args.invalid('x-delayed-type', `an ${DELAYED_TYPE} exchange needs it, as one of ${types}`);
  throw new Refusal('invalid-argument', `unknown exchange type '${definition.type}': use ${types} or ${DELAYED_TYPE}`);
}
