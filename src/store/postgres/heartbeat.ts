import type { NodeId } from '../../core/message/entry.ts';
import { type Connection, LinkError } from './link.ts';

const BEAT_MS = 1500;
/** A node has ended when it has missed this many of an observer's own beats, so an absent database ends nobody. */
const MISSED_MAX = 4;
const ANSWER_MS = 4000;
/** For a node that is just starting, and has had no time to observe. */
export const SILENT_MS_MAX = BEAT_MS * MISSED_MAX;

export interface Beat {
  readonly nowMs: number;
  /** By `performance.now()`. */
  readonly askedAt: number;
  readonly lastCommit: number;
  readonly silent: NodeId[];
}

export interface HeartbeatOptions {
  readonly connection: Connection;
  readonly schema: string;
  readonly node: NodeId;
  beaten(beat: Beat): Promise<void>;
  failed(error: unknown): void;
}

/** One statement shows that this node lives, sees which others do, and catches a notification that was missed. */
export function startHeartbeat({ connection, schema, node, beaten, failed }: HeartbeatOptions): () => void {
  let seen = new Map<NodeId, { beats: string; missed: number }>();
  let timeout: NodeJS.Timeout;
  let stopped = false;

  const beat = async (): Promise<void> => {
    timeout = setTimeout(() => failed(new LinkError(`no answer within ${ANSWER_MS} ms`)), ANSWER_MS);
    const askedAt = performance.now();
    // It need not be durable, and must not wait for a standby that is away.
    const [[, nowMs, lastCommit, nodes]] = (await connection.query(
      `with beat as (update "${schema}".nodes set beats = beats + 1, seen_at = now() where id = $1)
       select set_config('synchronous_commit', 'off', true), extract(epoch from clock_timestamp())::double precision * 1000,
         (select max(number) from "${schema}".commits), (select json_object_agg(id, beats::text) from "${schema}".nodes)`,
      [node],
    )) as [[string, number, string | null, Record<NodeId, string> | null]];
    if (stopped) return;
    const before = seen;
    seen = new Map();
    for (const [id, beats] of Object.entries(nodes ?? {})) {
      const earlier = before.get(id);
      if (id !== node) seen.set(id, { beats, missed: earlier?.beats === beats ? earlier.missed + 1 : 0 });
    }
    const silent = [...seen].filter(([, { missed }]) => missed >= MISSED_MAX).map(([id]) => id);
    await beaten({ nowMs, askedAt, lastCommit: Number(lastCommit), silent });
    clearTimeout(timeout);
    plan(BEAT_MS);
  };
  const plan = (delayMs: number): void => {
    if (!stopped) timeout = setTimeout(() => beat().catch((error) => stopped || failed(error)), delayMs);
  };
  plan(0);
  return () => {
    stopped = true;
    clearTimeout(timeout);
  };
}
