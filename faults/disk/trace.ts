/* Reads what recorder.c wrote. */

const KINDS = [
  'made file',
  'made directory',
  'wrote',
  'truncated',
  'sync began',
  'synced',
  'sync failed',
  'renamed',
  'linked',
  'removed',
] as const;
const HEADER_BYTES = 24;

export interface TraceEvent {
  readonly kind: (typeof KINDS)[number];
  /** Its place in the trace. */
  readonly at: number;
  readonly inode: bigint;
  /** A write's offset, a new size, where the sync began, or the length of the first of two names. */
  readonly number: number;
  /** What was written, or names. */
  readonly bytes: Buffer;
}

export function* eventsIn(trace: Buffer): Generator<TraceEvent> {
  for (let at = 0; at < trace.length; ) {
    const kind = KINDS[trace.readUInt32LE(at)];
    const end = at + HEADER_BYTES + trace.readUInt32LE(at + 4);
    if (!kind || end > trace.length) throw new Error(`the disk's trace is broken at byte ${at}`);
    const [inode, number] = [trace.readBigUInt64LE(at + 8), Number(trace.readBigUInt64LE(at + 16))];
    yield { kind, at, inode, number, bytes: trace.subarray(at + HEADER_BYTES, end) };
    at = end;
  }
}
