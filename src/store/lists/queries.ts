import { invariant } from '../../core/errors.ts';
import type { Held, Pending } from '../../core/message/entry.ts';
import type {
  Budget,
  Counts,
  DueQuery,
  EntryCursor,
  EntryPage,
  Memo,
  NameQuery,
  OfferQuery,
  TimelineQuery,
} from '../store.ts';
import { pageEntries } from './entry-pages.ts';
import type { Lists } from './lists.ts';
import { MINUTE_MS } from './timeline.ts';

export type Query<T> = (lists: Lists) => Promise<T>;

/** The part of a store that only reads. A store says how its lists are reached. */
export abstract class ListQueries {
  protected abstract read<T>(query: Query<T>): Promise<T>;

  /** While no other node writes. */
  protected readAlone<T>(query: Query<T>): Promise<T> {
    return this.read(query);
  }

  counts(): Promise<Counts> {
    return this.read(async ({ catalog }) => catalog.counts());
  }

  /** A count is spread over records that another node's step may move. */
  async countByDueTime({ lanes, from, bucketMs, buckets }: TimelineQuery): Promise<number[]> {
    invariant(from % MINUTE_MS === 0 && bucketMs % MINUTE_MS === 0, 'a timeline is in whole minutes');
    const [firstMinute, bucketMinutes] = [from / MINUTE_MS, bucketMs / MINUTE_MS];
    const endMinute = firstMinute + buckets * bucketMinutes;
    return this.readAlone(async ({ catalog }) => {
      const counts = new Float64Array(buckets);
      const add = (minute: number, change: number): void => {
        if (minute < firstMinute || minute >= endMinute) return;
        (counts[((minute - firstMinute) / bucketMinutes) | 0] as number) += change;
      };
      for (const lane of lanes) await catalog.find('scheduled', lane)?.timeline?.count(endMinute, add);
      return [...counts];
    });
  }

  pageByDueTime(query: DueQuery): Promise<Pending[]> {
    return this.read(({ pending }) => pending.byDueTime(query));
  }

  pageByKey({ prefix, after, limit }: NameQuery): Promise<Pending[]> {
    return this.read(({ pending }) => pending.keys.page(prefix, after, limit));
  }

  pageOffers(query: OfferQuery): Promise<Held[]> {
    return this.read(({ pending }) => pending.offers(query));
  }

  pageMemos({ prefix, after, limit }: NameQuery): Promise<Memo[]> {
    return this.read(({ memos }) => memos.records.page(prefix, after, limit));
  }

  pageEntries(from: EntryCursor | undefined, budget: Budget): Promise<EntryPage> {
    return this.read(({ catalog }) => pageEntries(catalog, from, budget));
  }
}
