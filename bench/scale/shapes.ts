import type { Address } from '../client/prepared-message.ts';
import { memoryOf } from '../process-usage.ts';
import { figure } from '../report.ts';
import { backlogDueMs, distantDueMs, load } from './load.ts';
import type { ShapeKind } from './options.ts';
import { Rig, type ScaleContext } from './rig.ts';

const QUEUES_AT_ONCE = 8;
const QUEUES_PER_NOTE = 1000;

export interface Shape {
  readonly name: string;
  readonly messages: number;
  peakAnonMiB?: number;
  diskMiB?: number;
  restartMs?: number;
  restartedAnonMiB?: number;
}

/** Holds the same number of messages in other ways than scheduled in one lane, each on a new broker. */
export async function runShapes(context: ScaleContext, shapes: Shape[]): Promise<void> {
  const { shapeCount: messages, queues } = context.settings;
  const fills: Record<ShapeKind, { name: string; fill(rig: Rig): Promise<void> }> = {
    ready: { name: 'ready in one queue', fill: (rig) => fillQueue(rig, { undelayed: true }) },
    // With no header for it, the time goes into `expiration`.
    ttl: { name: 'each with a TTL', fill: (rig) => fillQueue(rig, { header: undefined }) },
    queues: { name: `in ${figure(queues)} queues`, fill: fillQueues },
  };
  for (const kind of context.settings.shapes) {
    const { name, fill } = fills[kind];
    await Rig.with(context, { name: `shapes, ${name}`, messages }, async (rig) => {
      const shape: Shape = { name, messages };
      shapes.push(shape);
      shape.peakAnonMiB = await rig.peakAnonMiB(fill(rig));
      shape.diskMiB = await rig.diskMiB();
      rig.note(`peak RssAnon ${figure(shape.peakAnonMiB)} MiB; ${figure(shape.diskMiB)} MiB on disk`);
      rig.note('measuring begins');
      await rig.checkStock('count');
      shape.restartMs = await rig.restartMs();
      shape.restartedAnonMiB = memoryOf(rig.pid).anonMiB;
      rig.note(`restart ${figure(shape.restartMs)} ms, to RssAnon ${figure(shape.restartedAnonMiB)} MiB`);
      rig.note('measuring ends');
    });
  }
}

async function fillQueue(rig: Rig, timing: Partial<Address>): Promise<void> {
  const address = { ...(await rig.declare('backlog')).byDelay, ...timing };
  await load(rig, { address, count: rig.settings.shapeCount, dueMs: distantDueMs, progressFrom: 0 });
}

/** Half of each queue's share is ready, and half is scheduled in its lane. */
async function fillQueues(rig: Rig): Promise<void> {
  const { shapeCount, queues } = rig.settings;
  const before = (index: number): number => Math.floor((shapeCount * index) / queues);
  let [started, done] = [0, 0];
  const work = async (): Promise<void> => {
    while (started < queues) {
      const index = started++;
      const share = before(index + 1) - before(index);
      const ready = Math.floor(share / 2);
      const { byDelay } = await rig.declare(`queue-${index}`);
      await load(rig, { address: { ...byDelay, undelayed: true }, count: ready, dueMs: (slotMs) => slotMs });
      await load(rig, { address: byDelay, count: share - ready, dueMs: backlogDueMs });
      if (++done % QUEUES_PER_NOTE === 0 || done === queues) {
        rig.note(`filled ${figure(before(done))} of ${figure(shapeCount)}, in ${figure(done)} queues`);
      }
    }
  };
  await Promise.all(Array.from({ length: QUEUES_AT_ONCE }, work));
}
