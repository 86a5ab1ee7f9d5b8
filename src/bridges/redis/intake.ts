/* A source that keeps emptying a sorted set. Every node may run it, since they all offer Tarry the same batch. */
import type { SourceItem } from '../../core/control/source.ts';
import { KEY_HEADER } from '../../core/message/labels.ts';
import { Properties } from '../../core/message/properties.ts';
import { field, Table } from '../../core/message/table.ts';
import { readItem } from '../headers.ts';
import type { SourceContext, SourcePlan } from '../kind.ts';
import { waitFor } from '../waiting.ts';
import type { Address } from './address.ts';
import { Link } from './link.ts';
import { BATCH_MEMBERS_MAX, type Member, Move } from './move.ts';
import { dueTimeOf, type Unit } from './scores.ts';

/** Redis has no way to wait for a member without removing it. */
const POLL_MS = 100;
/** An unfinished batch, and the one that cancels those of its members which have gone, come before what the set holds. */
const UNFINISHED_MAX = 2 * BATCH_MEMBERS_MAX;
const ANY_SCORE = { from: Number.NEGATIVE_INFINITY, below: Number.POSITIVE_INFINITY };

export interface IntakeRules {
  readonly zset: string;
  readonly unit: Unit | undefined;
  keyOf(member: Buffer): string;
}

export function intakePlan(address: Address, rules: IntakeRules): SourcePlan {
  return {
    address: address.shown,
    holdsRelease: true,
    async run(context): Promise<void> {
      const { clock, health, signal, to } = context;
      const link = await Link.open(address, signal);
      const move = new Move(link, { zset: rules.zset, owner: `a source for ${to}`, ranges: [ANY_SCORE] });
      health.lag = async () => ({ messages: await move.remaining().catch(() => undefined) });
      try {
        // What was in the set when the hold began. Producers who keep it from emptying must not prolong the hold.
        let backlog = { round: 0, members: 0 };
        while (!signal.aborted) {
          const hold = context.hold();
          hold.setReached(true);
          const { round } = hold;
          if (hold.on && backlog.round !== round) backlog = { round, members: await move.remaining() };
          const moved = (await move.hasWork()) ? await moveBatch(move, rules, context) : 0;
          health.set('running');
          backlog.members -= moved;
          if (hold.on && (moved === 0 || backlog.members < -UNFINISHED_MAX)) hold.end(round);
          else if (hold.on) hold.extend();
          if (moved === 0) await waitFor(signal, (done) => clock.after(POLL_MS, done));
        }
      } finally {
        health.lag = () => ({});
        link.close();
      }
    },
  };
}

/** Returns how many members it had. */
async function moveBatch(move: Move, rules: IntakeRules, context: SourceContext): Promise<number> {
  const batch = await move.claim(((await context.position()) ?? 0) + 1);
  if (!batch) return 0;
  const { token, position, action, members } = batch;
  const items = members.flatMap((one): SourceItem[] => {
    const cancel = { id: rules.zset, cancel: rules.keyOf(one.member) };
    if (action === 'cancel') return [cancel];
    const item = itemOf(one, rules, context);
    // A score such as +inf suspends a job, whose earlier time must not stand.
    return 'unusable' in item ? [cancel, item] : [item];
  });
  const outcome = await context.take({ position, token, items });
  if ('overtakenAt' in outcome) await move.renumber(batch, outcome.overtakenAt + 1);
  else await move.finish(batch);
  return members.length;
}

function itemOf({ member, score }: Member, { zset, unit, keyOf }: IntakeRules, context: SourceContext): SourceItem {
  const { to, checkTarget } = context;
  const id = `sorted set ${zset}, score ${score}`;
  const dueAt = dueTimeOf(score, unit);
  if (dueAt === undefined) {
    const content = { exchange: '', routingKey: to, properties: Properties.NONE, body: member };
    const wanted = unit === undefined || unit === 'mixed' ? 'seconds or milliseconds' : unit;
    return { id, unusable: `its score is no time in epoch ${wanted}`, content };
  }
  const headers = Table.of({ 'x-deliver-at': field.integer(dueAt), [KEY_HEADER]: field.text(keyOf(member)) });
  return readItem({ id, properties: Properties.of({ headers }), body: member }, to, checkTarget);
}
