/*
 * Moving a sorted set, a batch at a time. The batch is first noted in a hash beside the set, under a token by which Tarry
 * takes it once. So whoever comes next, after a crash or at the same time, finishes that batch and doubles nothing.
 *
 *   none ─claim─► schedule ─finish─► none
 *                    └─finish, if members have changed or gone─► cancel ─finish─► none
 *
 *   hash = token, position, owner, action, and { "m" + member: its score, or "" once it is to be cancelled }
 */
import { randomUUID } from 'node:crypto';
import { BODY_BYTES_MAX } from '../../core/limits.ts';
import { type Argument, type Link, RedisFault } from './link.ts';
import { boundsOf, parseScore, type Range } from './scores.ts';

export const BATCH_MEMBERS_MAX = 1000;
const BATCH_BYTES_MAX = 1 << 20;

const PRELUDE = `
local set, note = KEYS[1], KEYS[2]
local function eachMember(visit)
  local fields = redis.call('HGETALL', note)
  for i = 1, #fields, 2 do
    if fields[i]:sub(1, 1) == 'm' then
      local member, score = fields[i]:sub(2), fields[i + 1]
      local now = redis.call('ZSCORE', set, member)
      visit(member, score ~= '' and now and tonumber(now) == tonumber(score))
    end
  end
end
local function open(token, position, owner, action)
  redis.call('HSET', note, 'token', token, 'position', position, 'owner', owner, 'action', action)
end`;

// A Redis that is full refuses HSET, but not in a script that has written already. Hence the idle writes.
const CLAIM = `${PRELUDE}
if redis.call('HGET', note, 'token') then
  redis.call('HDEL', note, '')
  eachMember(function(member, same)
    if not same then redis.call('HSET', note, 'm' .. member, '') end
  end)
  return redis.call('HGETALL', note)
end
redis.call('DEL', note)
local members, bytes, tooLarge = 0, 0, false
local function hasRoom() return members < ${BATCH_MEMBERS_MAX} and bytes < ${BATCH_BYTES_MAX} end
for range = 4, #ARGV, 2 do
  local rank = redis.call('ZCOUNT', set, '-inf', '(' .. ARGV[range])
  local beyond = rank + redis.call('ZCOUNT', set, ARGV[range], ARGV[range + 1])
  while rank < beyond and hasRoom() do
    local page = redis.call('ZRANGE', set, rank, math.min(rank + 8, beyond) - 1, 'WITHSCORES')
    for i = 1, #page, 2 do
      if #page[i] > ${BODY_BYTES_MAX} then
        tooLarge = true
      elseif hasRoom() then
        redis.call('HSET', note, 'm' .. page[i], page[i + 1])
        members, bytes = members + 1, bytes + #page[i]
      end
    end
    rank = rank + 8
  end
end
if members > 0 then open(ARGV[1], ARGV[2], ARGV[3], 'schedule') elseif tooLarge then return false end
return redis.call('HGETALL', note)`;

const FINISH = `${PRELUDE}
if redis.call('HGET', note, 'token') ~= ARGV[1] then return 0 end
local moved, changed = 0, {}
if redis.call('HGET', note, 'action') == 'schedule' then
  eachMember(function(member, same)
    if same then moved = moved + redis.call('ZREM', set, member) else changed[#changed + 1] = member end
  end)
end
redis.call('DEL', note)
for _, member in ipairs(changed) do redis.call('HSET', note, 'm' .. member, '') end
if #changed > 0 then open(ARGV[2], ARGV[3], ARGV[4], 'cancel') end
return moved`;

const RENUMBER = `
if redis.call('HGET', KEYS[2], 'token') ~= ARGV[1] then return end
redis.call('HDEL', KEYS[2], '')
redis.call('HSET', KEYS[2], 'token', ARGV[2], 'position', ARGV[3])`;

export interface Member {
  readonly member: Buffer;
  /** As Redis writes it. */
  readonly score: string;
}

export interface Batch {
  readonly token: string;
  readonly position: number;
  readonly action: 'schedule' | 'cancel';
  /** In the set's order. One that is resumed lacks those that have changed since, so it may be empty. */
  readonly members: readonly Member[];
}

export interface MoveSetup {
  readonly zset: string;
  /** In words. Tarry would not know the token of a batch that was for anyone else. */
  readonly owner: string;
  /** Other members stay. */
  readonly ranges: readonly Range[];
}

export class Move {
  readonly #link: Link;
  readonly #setup: MoveSetup;
  readonly #note: string;

  constructor(link: Link, setup: MoveSetup) {
    const { zset } = setup;
    this.#link = link;
    this.#setup = setup;
    // In a Cluster, both must be in one slot.
    this.#note = `${link.isCluster && !/^[^{]*\{[^}]+\}/.test(zset) ? `{${zset}}` : zset}:tarry-move`;
  }

  async hasWork(): Promise<boolean> {
    return (await this.#link.call<number>('EXISTS', this.#setup.zset, this.#note)) > 0;
  }

  remaining(): Promise<number> {
    return this.#link.call('ZCARD', this.#setup.zset);
  }

  /** The batch that is unfinished, or else a new one at `position`, or none. Throws if all that is left is too large. */
  async claim(position = 0): Promise<Batch | undefined> {
    const { zset, owner, ranges } = this.#setup;
    const fields = await this.#run<Buffer[] | null>(CLAIM, randomUUID(), position, owner, ...ranges.flatMap(boundsOf));
    if (!fields) {
      throw new RedisFault('redis-refused', `a member of over ${BODY_BYTES_MAX} bytes stays in ${zset}; remove it`);
    }
    if (fields.length === 0) return undefined;
    const head: Record<string, string> = {};
    const members: Member[] = [];
    for (let index = 0; index < fields.length; index += 2) {
      const [name, value] = [fields[index] as Buffer, String(fields[index + 1])];
      if (name.toString('latin1', 0, 1) === 'm') members.push({ member: name.subarray(1), score: value });
      else head[name.toString()] = value;
    }
    if (head.owner !== owner) {
      const remedy = `let that finish, or delete the key ${this.#note}, which may double one batch`;
      throw new RedisFault('redis-refused', `${zset} is being moved by ${head.owner}; ${remedy}`);
    }
    const batch = { token: String(head.token), position: Number(head.position) };
    if (head.action === 'cancel') return { ...batch, action: 'cancel', members };
    return { ...batch, action: 'schedule', members: members.filter(({ score }) => score !== '').sort(inSetOrder) };
  }

  /** Call it when Tarry has committed the batch. Resolves with how many members left the set by this call. */
  finish({ token, position }: Batch): Promise<number> {
    return this.#run(FINISH, token, randomUUID(), position + 1, this.#setup.owner);
  }

  async isUnfinished({ token }: Batch): Promise<boolean> {
    return String(await this.#link.call('HGET', this.#note, 'token')) === token;
  }

  /** For a batch whose position another has had. It does nothing if the batch has been finished or renumbered. */
  async renumber({ token }: Batch, position: number): Promise<void> {
    await this.#run(RENUMBER, token, randomUUID(), position);
  }

  #run<Reply>(script: string, ...args: Argument[]): Promise<Reply> {
    return this.#link.call('EVAL', script, 2, this.#setup.zset, this.#note, ...args);
  }
}

function inSetOrder(one: Member, other: Member): number {
  return parseScore(one.score) - parseScore(other.score) || one.member.compare(other.member);
}
