import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import { Refusal } from '../core/errors.ts';
import { LevelStore } from '../store/level/level-store.ts';
import { writeArchive } from './archive.ts';

export interface Backup {
  /** Nothing is read from the disk before it is asked for. */
  readonly chunks: AsyncIterable<Buffer>;
  /** Until this is called, the store gives back none of the space that it had at the start. */
  close(): Promise<void>;
}

/** Holds all that the broker has confirmed before this call. */
export async function takeBackup(broker: Broker, clock: Clock): Promise<Backup> {
  const all = broker.vhosts.toSorted();
  const store = all.map((vhost) => broker.storeOf(vhost)).find((each) => each instanceof LevelStore);
  if (!store) throw new Refusal('conflict', 'this broker keeps its data in PostgreSQL; back that up with pg_dump');
  const origin = {
    takenAt: new Date(clock.now()).toISOString(),
    vhosts: all.filter((vhost) => broker.storeOf(vhost) === store),
    vhostsLeftOut: all.filter((vhost) => broker.storeOf(vhost) !== store),
  };
  const snapshot = await store.snapshot();
  return { chunks: writeArchive(snapshot, origin), close: () => snapshot.close() };
}
