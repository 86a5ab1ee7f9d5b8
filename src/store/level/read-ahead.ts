import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Cancel, Clock } from '../../core/clock.ts';
import type { ContentRef } from '../../core/message/content.ts';
import { NEVER, type Scheduled } from '../../core/message/entry.ts';
import { Agenda } from '../lists/agenda.ts';
import type { Position } from '../lists/keys.ts';
import { type List, SOON_MS } from '../lists/list.ts';

const LOOK_EVERY_MS = 2000;
/** Each piece has the thread for a millisecond or two. */
const PIECE = { items: 512, bytes: 4 << 20 };
/** Further ahead of a lane's release than this, it would push out what it read before that is used. */
const LEAD_BYTES_MAX = 512 << 20;

type Lane = List<'scheduled'>;

interface Progress {
  /** What lies before this has been read, or was written after the last look. */
  readonly position: Position;
  /** The lane's `removedBytes` when all that has been read will have gone. */
  readonly readBytes: number;
  readonly nextLookAt: number;
}

/** Asks for the contents of what will soon fall due. They were written days apart, and no cache has them any more. */
export class ReadAhead {
  readonly #clock: Clock;
  readonly #fetch: (refs: ContentRef[]) => Promise<void>;
  readonly #agenda = new Agenda<Lane>();
  readonly #progress = new WeakMap<Lane, Progress>();
  #alarm: { readonly at: number; readonly cancel: Cancel } | undefined;
  #running: Promise<void> | undefined;
  #stopped = false;

  /** It runs beside the steps, so `fetch` may be given contents that are gone. */
  constructor(clock: Clock, fetch: (refs: ContentRef[]) => Promise<void>) {
    this.#clock = clock;
    this.#fetch = fetch;
  }

  /** Told of each lane that has changed. */
  review(lane: Lane): void {
    this.#plan(lane, lane.firstRank);
  }

  /** Resolves when nothing is being read. */
  async idle(): Promise<void> {
    await this.#running;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#alarm?.cancel();
    await this.idle();
  }

  #plan(lane: Lane, firstUnreadAt: number): void {
    this.#agenda.set(lane, Math.max(firstUnreadAt - SOON_MS, this.#progress.get(lane)?.nextLookAt ?? 0));
    this.#setAlarm();
  }

  #setAlarm(): void {
    const at = this.#agenda.next;
    if (this.#running || this.#stopped || at === (this.#alarm?.at ?? NEVER)) return;
    this.#alarm?.cancel();
    this.#alarm = at === NEVER ? undefined : { at, cancel: this.#clock.at(at, () => this.#ring()) };
  }

  #ring(): void {
    this.#alarm = undefined;
    this.#running = this.#run().finally(() => {
      this.#running = undefined;
      this.#setAlarm();
    });
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      const [lane] = this.#agenda.due(this.#clock.now(), 1);
      if (!lane) return;
      const firstUnreadAt = await this.#look(lane);
      this.#agenda.served(lane);
      this.#plan(lane, Math.max(firstUnreadAt, lane.firstRank));
      await nextTurn();
    }
  }

  /** Returns the due time of the first that it has left. With `NEVER`, the lane's next change brings it back. */
  async #look(lane: Lane): Promise<number> {
    const now = Math.floor(this.#clock.now());
    const before = this.#progress.get(lane);
    const position = before?.position ?? { rank: 0, seq: 0 };
    const readBytes = Math.max(before?.readBytes ?? 0, lane.removedBytes);
    const nextLookAt = now + LOOK_EVERY_MS;
    this.#progress.set(lane, { position, readBytes, nextLookAt });
    if (readBytes - lane.removedBytes > LEAD_BYTES_MAX) return NEVER;
    try {
      const { refs, bytes, rest } = await nextPiece(lane, position, now + SOON_MS);
      if (refs.length > 0) await this.#fetch(refs);
      const more = rest !== undefined && rest.dueAt <= now + SOON_MS;
      this.#progress.set(lane, {
        position: more ? { rank: rest.dueAt, seq: rest.seq } : { rank: now + SOON_MS + 1, seq: 0 },
        readBytes: readBytes + bytes,
        nextLookAt: more ? now : nextLookAt,
      });
      return rest?.dueAt ?? NEVER;
    } catch {
      // The step that needs them reads them again, and reports whatever is wrong.
      return NEVER;
    }
  }
}

/** `rest` is the first item behind the piece. */
async function nextPiece(
  lane: Lane,
  start: Position,
  horizon: number,
): Promise<{ refs: ContentRef[]; bytes: number; rest: Scheduled | undefined }> {
  // Most looks find nothing, and one item tells.
  let items = await lane.from(start, 1);
  if (items[0] && items[0].dueAt <= horizon) items = await lane.from(start, PIECE.items + 1);
  const refs: ContentRef[] = [];
  let bytes = 0;
  for (const { ref, dueAt } of items) {
    if (dueAt > horizon || refs.length === PIECE.items || bytes >= PIECE.bytes) break;
    refs.push(ref);
    bytes += ref.bytes;
  }
  return { refs, bytes, rest: items[refs.length] };
}
