/*
 * How many of a lane's messages fall due in each minute. Due times are scattered, so writing each count as it changes
 * would double the writes. Changes move down three tiers instead, and a count is the sum over all three:
 *
 *   recent   in the list's own record, where a short delay's coming and going cancel out
 *   sheets   one record for each time that those grew too many:  { minute (varint), change (signed) }
 *   pages    one record for each day, into which the sheets are folded:  { minutes since the last (varint), count (varint) }
 */
import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { keys, positionIn } from './keys.ts';
import type { Commits, Records, Row } from './medium.ts';

export const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
const RECENT_MAX = 16;
/** Together they bound the work of a fold, and of a count. */
const SHEETS_MAX = 256;
const SHEET_CHANGES_MAX = 32_768;
const [SHEET, PAGE] = [0, 1];

export interface TimelineRecord {
  readonly recent: readonly (readonly [minute: number, change: number])[];
  /** The sheets are numbered from `first` up to `next`, and hold about this many changes. */
  readonly first: number;
  readonly next: number;
  readonly changes: number;
}

type Add = (minute: number, change: number) => void;

export class Timeline {
  readonly #list: number;
  readonly #records: Records;
  readonly #commits: Commits;
  #recent = new Map<number, number>();
  #first = 0;
  #next = 0;
  #changes = 0;
  #foldedBy = 0;

  constructor(list: number, records: Records, commits: Commits) {
    this.#list = list;
    this.#records = records;
    this.#commits = commits;
  }

  get record(): TimelineRecord {
    return { recent: [...this.#recent], first: this.#first, next: this.#next, changes: this.#changes };
  }

  adopt({ recent, first, next, changes }: TimelineRecord): void {
    this.#recent = new Map(recent);
    this.#first = first;
    this.#next = next;
    this.#changes = changes;
  }

  note(dueAt: number, change: number): void {
    const minute = Math.floor(dueAt / MINUTE_MS);
    const sum = (this.#recent.get(minute) ?? 0) + change;
    if (sum === 0) this.#recent.delete(minute);
    else this.#recent.set(minute, sum);
  }

  /** Called once for each commit that stores the list. An empty list sends all down, so that a fold leaves nothing. */
  seal(isEmpty: boolean): void {
    if (this.#recent.size <= (isEmpty ? 0 : RECENT_MAX)) return;
    this.#commits.batch.put(this.#key(SHEET, this.#next++), (value) => {
      for (const [minute, change] of this.#recent) value.varint(minute).signed(change);
    });
    this.#changes += this.#recent.size;
    this.#recent = new Map();
  }

  needsFold(isEmpty: boolean): boolean {
    const sheets = this.#next - this.#first;
    if (isEmpty) return sheets > 0 || this.#recent.size > 0;
    return sheets >= SHEETS_MAX || this.#changes >= SHEET_CHANGES_MAX;
  }

  /** Reads what has been committed, and returns what adds the fold to the commit, within the same step. It waits for no sync. */
  async prepareFold(): Promise<(() => void) | undefined> {
    if (this.#foldedBy > this.#commits.readable || this.#first === this.#next) return undefined;
    const range = { gte: this.#key(SHEET, this.#first), lt: this.#key(SHEET, this.#next) };
    const sheets = await this.#records.read(range, this.#next - this.#first);
    if (sheets.length === 0) return undefined;
    const days = new Map<number, number[]>();
    let changes = 0;
    for (const { value } of sheets) {
      readSheet(value, (minute, change) => {
        const day = Math.floor(minute / DAY_MINUTES);
        if (!days.has(day)) days.set(day, []);
        days.get(day)?.push(minute % DAY_MINUTES, change);
        changes++;
      });
    }
    const pages = await this.#records.getMany(Array.from(days.keys(), (day) => this.#key(PAGE, day)));
    return () => {
      for (const [index, [day, pairs]] of [...days].entries()) this.#foldDay(day, pages[index], pairs);
      for (const { key } of sheets) this.#commits.batch.delete(key);
      this.#first += sheets.length;
      this.#changes -= changes;
      this.#foldedBy = this.#commits.next;
    };
  }

  /** Reports the counts as they are now, in parts. Those from `endMinute` on may be incomplete. */
  async count(endMinute: number, add: Add): Promise<void> {
    for (;;) {
      const { recent, first, next } = this.record;
      let rows: Row[] = [];
      if (next > 0) {
        await this.#commits.flushed();
        const lt = this.#key(PAGE, Math.ceil(endMinute / DAY_MINUTES));
        rows = await this.#records.read({ gte: this.#key(SHEET, first), lt });
      }
      // Later changes may have reached the pages.
      if (this.#first > next) continue;
      for (const [minute, change] of recent) add(minute, change);
      for (const { key, value } of rows) {
        const { rank: tier, seq } = positionIn(key);
        if (tier === PAGE) readPage(value, seq * DAY_MINUTES, add);
        else if (seq < next) readSheet(value, add);
      }
      return;
    }
  }

  #foldDay(day: number, page: ByteReader | undefined, pairs: readonly number[]): void {
    const counts = dayCounts.fill(0);
    if (page) readPage(page, 0, (minute, count) => (counts[minute] = count));
    for (let i = 0; i < pairs.length; i += 2) (counts[pairs[i] as number] as number) += pairs[i + 1] as number;
    const { batch } = this.#commits;
    if (counts.some((count) => count > 0)) batch.put(this.#key(PAGE, day), (value) => writePage(value, counts));
    else if (page) batch.delete(this.#key(PAGE, day));
  }

  #key(tier: number, number: number): Buffer {
    return keys.timeline(this.#list, tier, number);
  }
}

const dayCounts = new Float64Array(DAY_MINUTES);

function readSheet(value: ByteReader, add: Add): void {
  while (!value.done) add(value.varint(), value.signed());
}

function readPage(value: ByteReader, firstMinute: number, add: Add): void {
  for (let minute = firstMinute; !value.done; ) {
    minute += value.varint();
    add(minute, value.varint());
  }
}

function writePage(value: ByteWriter, counts: Float64Array): void {
  for (let minute = 0, last = 0; minute < DAY_MINUTES; minute++) {
    if (counts[minute] === 0) continue;
    value.varint(minute - last).varint(counts[minute] as number);
    last = minute;
  }
}
