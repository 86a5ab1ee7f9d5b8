/* One partition of the delay topic, on its way into the store. */
import type { fetchV13 } from '@platformatic/kafka';
import type { SourceItem } from '../../core/control/source.ts';
import { readItem } from '../headers.ts';
import type { SourceContext } from '../kind.ts';
import { committedIn } from './committed.ts';
import { KafkaError } from './errors.ts';
import { fromRecord } from './records.ts';

const BATCH_RECORDS_MAX = 1000;
const BATCH_BYTES = 4 * 1024 * 1024;
/** Going back on a false word would schedule records twice, and a new leader may not know its log's end at once. */
const CUT_DOUBT_MS = 60_000;

/** What a broker that takes itself for the leader says of its log. It has the offsets from `start` up to `end`. */
export interface Extent {
  readonly start: number;
  readonly end: number;
  /** -1 if it does not say. */
  readonly epoch: number;
}

/** A broker that is cut off from its controller goes on answering as the leader, for any length of time. */
export class Deposed extends KafkaError {}

export class Partition {
  readonly index: number;
  leader = -1;
  /** The next offset to take, as last heard from the store. Another node may have moved it since. */
  position: number | undefined;
  /** The offset after the last record, as last heard from Kafka. */
  end = 0;
  /** The timestamp of the records that it is taking, or last took. */
  takingSince: number | undefined;
  /** Why it cannot be read at present. */
  fault: KafkaError | undefined;
  readonly #context: SourceContext;
  readonly #place: string;
  readonly #stream: string;
  /** Its position is the highest leader epoch among the records that any node has taken. */
  readonly #epochStream: string;
  #notedEpoch = -1;
  /** Since when its leader has said that the log ends before this position. */
  #cut: { readonly leader: number; readonly position: number; readonly since: number } | undefined;

  constructor(context: SourceContext, topic: { name: string; id: string }, index: number) {
    this.index = index;
    this.#context = context;
    this.#place = `topic ${topic.name}, partition ${index}`;
    // A topic that is deleted and made again has another id, and its offsets start afresh.
    this.#stream = `${topic.id}/${index}`;
    this.#epochStream = `${this.#stream}/epoch`;
  }

  get behind(): number {
    return this.position === undefined ? 0 : Math.max(0, this.end - this.position);
  }

  async recall(): Promise<void> {
    this.position = await this.#context.position(this.#stream);
  }

  /** It is stored at once, so that it shows if records are removed before the first is read. */
  async startAt(offset: number): Promise<void> {
    await this.#advance(offset, offset, []);
  }

  async take(fetched: fetchV13.FetchResponsePartition): Promise<void> {
    const { to, checkTarget, signal } = this.#context;
    let from = this.position as number;
    const { records, end } = committedIn(fetched, from);
    const [first] = fetched.records ?? [];
    this.#cut = undefined;
    this.end = Number(fetched.highWatermark);
    if (first) this.takingSince = Number(first.maxTimestamp);
    await this.#noteEpoch(fetched.records?.at(-1)?.partitionLeaderEpoch ?? -1);
    let items: SourceItem[] = [];
    let bytes = 0;
    for (const { offset, record } of records) {
      if (items.length === BATCH_RECORDS_MAX || bytes > BATCH_BYTES) {
        if (!(await this.#advance(from, offset, items)) || signal.aborted) return;
        [from, items, bytes] = [offset, [], 0];
      }
      const id = `${this.#place}, offset ${offset}`;
      const { properties, body } = fromRecord(record, id);
      items.push(readItem({ id, properties, body }, to, checkTarget));
      bytes += record.length;
    }
    if (end > from) await this.#advance(from, end, items);
  }

  /** For a position that the log does not have. */
  async recover({ start, end, epoch }: Extent): Promise<void> {
    const from = this.position as number;
    await this.recall();
    if (this.position !== from || (from >= start && from <= end)) return;
    if (from > end) {
      const { leader } = this;
      const latest = (await this.#context.position(this.#epochStream)) ?? -1;
      if (epoch >= 0 && epoch < latest) {
        this.#cut = undefined;
        throw new Deposed(
          `broker ${leader} no longer leads ${this.#place}: it is in epoch ${epoch}, and records of epoch ${latest} have been read`,
        );
      }
      if (this.#cut?.leader !== leader || this.#cut.position !== from)
        this.#cut = { leader, position: from, since: performance.now() };
      if (performance.now() < this.#cut.since + CUT_DOUBT_MS)
        throw new KafkaError(
          `${this.#place} has been read up to offset ${from}, but its leader's log ends before that`,
        );
    }
    const { name, to } = this.#context;
    const [what, remedy] =
      from < start
        ? [
            `offsets ${from} to ${start - 1} were removed before it read them`,
            "Have them sent again, and make the topic's retention longer than any downtime of Tarry.",
          ]
        : [
            `it had read up to offset ${from}, but the log has been cut back and ends at ${end}`,
            'Have what was written around that time sent again, and turn off unclean leader election.',
          ];
    await this.#context.advise({
      code: 'records-missed',
      subject: { kind: 'queue', name: to },
      explanation: `The source ${JSON.stringify(name)} may have missed messages and cancels: in ${this.#place}, ${what}.`,
      remedy,
    });
    await this.#advance(from, from < start ? start : end, []);
  }

  /** It is stored ahead of its records, so that no position is ever from a later epoch than the stored one. */
  async #noteEpoch(epoch: number): Promise<void> {
    if (epoch <= this.#notedEpoch) return;
    await this.#context.take({ stream: this.#epochStream, position: epoch, items: [] });
    this.#notedEpoch = epoch;
  }

  /** False if another node has been quicker. */
  async #advance(after: number, position: number, items: readonly SourceItem[]): Promise<boolean> {
    const outcome = await this.#context.take({ stream: this.#stream, after, position, items });
    this.position = 'overtakenAt' in outcome ? outcome.overtakenAt : position;
    return 'refused' in outcome;
  }
}
