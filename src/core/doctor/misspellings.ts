import { folded, nearest } from '../spelling.ts';
import { COMPARED_ARGUMENTS } from '../topology/queue-rules.ts';
import type { Exchange, Queue } from '../topology/topology.ts';

const KNOWN = {
  queue: [...new Set(['x-queue-type', ...COMPARED_ARGUMENTS.classic, ...COMPARED_ARGUMENTS.quorum])],
  exchange: ['alternate-exchange', 'x-delayed-type'],
};

/** Guesses that are too far from the real name to pass for a slip. They are folded, and lack the `x`. */
const GUESSES = new Map([
  ['ttl', 'x-message-ttl'],
  ['msgttl', 'x-message-ttl'],
  ['expiration', 'x-message-ttl'],
  ['dlx', 'x-dead-letter-exchange'],
  ['deadletter', 'x-dead-letter-exchange'],
  ['deadletterkey', 'x-dead-letter-routing-key'],
  ['deadletterroutekey', 'x-dead-letter-routing-key'],
  ['priority', 'x-max-priority'],
]);

/** A table can hold thousands, and each unknown one is compared with every known name. */
const ARGUMENTS_MAX = 64;

/** Other unknown arguments are the application's own, or a plugin's. */
export function misspellingsIn({ kind, definition }: Queue | Exchange): { typed: string; meant: string }[] {
  const known = KNOWN[kind];
  const slips = [];
  let count = 0;
  for (const [typed] of definition.arguments) {
    if (++count > ARGUMENTS_MAX) break;
    if (known.includes(typed)) continue;
    const meant = nearest(typed, known) ?? GUESSES.get(folded(typed).replace(/^x/, ''));
    if (meant && known.includes(meant) && !definition.arguments.has(meant)) slips.push({ typed, meant });
  }
  return slips;
}
