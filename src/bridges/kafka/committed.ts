/* What a fetch holds for a reader of committed transactions. Kafka sends everything, and lists those that were aborted. */
import { type fetchV13, IS_CONTROL, IS_TRANSACTIONAL, type KafkaRecord } from '@platformatic/kafka';

const ABORT_MARKER = 0;

export interface Fetched {
  readonly offset: number;
  readonly record: KafkaRecord;
}

/** `end` is the offset to go on from. It lies past markers, aborted records and those that compaction has removed. */
export function committedIn(
  {
    records: batches = [],
    abortedTransactions,
  }: Pick<fetchV13.FetchResponsePartition, 'records' | 'abortedTransactions'>,
  from: number,
): { records: Fetched[]; end: number } {
  const latestFirst = abortedTransactions.toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  const records: Fetched[] = [];
  let end = from;
  for (const batch of batches) {
    const first = Number(batch.firstOffset);
    const last = first + batch.lastOffsetDelta;
    end = Math.max(end, last + 1);
    for (let next = latestFirst.at(-1); next && next.firstOffset <= last; next = latestFirst.at(-1)) {
      aborting.add(next.producerId);
      latestFirst.pop();
    }
    if (batch.attributes & IS_CONTROL) {
      if (batch.records[0]?.key?.readInt16BE(2) === ABORT_MARKER) aborting.delete(batch.producerId);
    } else if (!(batch.attributes & IS_TRANSACTIONAL && aborting.has(batch.producerId))) {
      for (const record of batch.records) {
        const offset = first + record.offsetDelta;
        if (offset >= from) records.push({ offset, record });
      }
    }
  }
  return { records, end };
}
