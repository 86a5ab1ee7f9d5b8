/* When to kill. A timer would seldom hit the few milliseconds that matter, so most moments follow the store's own writes. */
import { existsSync, type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';
import type { Random } from '../random.ts';
import { rest, SOON_MS_MAX } from '../traffic/client.ts';
import type { Traffic } from '../traffic/traffic.ts';

/** One life of the broker, from its spawn. */
export interface Life {
  readonly data: string;
  readonly random: Random;
  readonly traffic: Traffic;
  /** The traffic has been pointed at it by then. */
  readonly ready: Promise<unknown>;
  /** Fires after the kill. */
  readonly over: AbortSignal;
}

/** Resolves at the moment for the kill, with what the broker is then doing. */
export type Moment = (life: Life) => Promise<string>;

/** The store tidies once a second, and rewrites a segment in its second look at it. */
const TIDYING_MS_MAX = 3500;
/** A start makes about this many changes to files. */
const START_CHANGES = 24;

type Choose = (path: string, isNewOrGone: boolean) => boolean;

/** Resolves at the first change in the store's files that is chosen. */
function change({ data, over }: Life, choose: Choose): Promise<void> {
  return new Promise((resolve) => {
    const watchers: FSWatcher[] = ['.', 'index', 'bodies']
      .filter((folder) => existsSync(join(data, folder)))
      .map((folder) =>
        watch(join(data, folder), (type, name) => choose(`${folder}/${name}`, type === 'rename') && resolve()),
      );
    const close = (): void => {
      for (const watcher of watchers) watcher.close();
    };
    if (over.aborted) close();
    else over.addEventListener('abort', close);
  });
}

async function underLoad({ ready, traffic, random }: Life): Promise<void> {
  await ready;
  await traffic.progress(1 + random.below(random.chance(0.1) ? 1000 : 200));
}

const afterConfirm: Moment = (life) => underLoad(life).then(() => 'just after a confirm');

/** Long enough for messages to have gone all the way within one life. */
const inFullFlow: Moment = async (life) => {
  await underLoad(life);
  await rest(SOON_MS_MAX, life.over);
  return afterConfirm(life);
};

/** Releases, expiries and rejections, of which every start finds a backlog. */
const whileDelivering: Moment = async ({ ready, traffic, random }) => {
  await ready;
  await traffic.progress(1 + random.below(300), 'delivered');
  return 'just after a delivery';
};

const inCommit: Moment = async (life) => {
  await underLoad(life);
  const start = life.random.pick(['./journal', 'bodies/', 'index/']);
  await change(life, (path) => path.startsWith(start));
  return 'in a commit';
};

const inRecovery: Moment = (life) => {
  let left = 1 + life.random.below(existsSync(join(life.data, 'index')) ? START_CHANGES : 3);
  return Promise.race([change(life, () => --left === 0).then(() => 'in a start'), afterConfirm(life)]);
};

function inTidying(what: string, choose: (life: Life) => Choose): Moment {
  return async (life) => {
    await life.ready;
    const tidying = change(life, choose(life)).then(() => what);
    return Promise.race([tidying, rest(TIDYING_MS_MAX, life.over).then(() => 'at a set time')]);
  };
}

const isGone = ({ data }: Life, path: string): boolean => !existsSync(join(data, path));

const inSegmentRewrite = inTidying("in a segment's rewrite", ({ random }) => {
  let left = 1 + random.below(6);
  return (path) => /^bodies\/\w+\.[1-9]\d*\.log$/.test(path) && --left === 0;
});
const inSegmentDeletion = inTidying(
  "at a segment's deletion",
  (life) => (path, isNewOrGone) => isNewOrGone && path.startsWith('bodies/') && isGone(life, path),
);
const inIndexCompaction: Moment = (life) => {
  // A start writes one table, from LevelDB's log. Every few starts, a compaction follows at once.
  const tables = new Set<string>();
  const second = change(life, (path) => path.endsWith('.ldb') && tables.add(path).size > 1);
  return Promise.race([second.then(() => 'in a compaction of the index'), inCommit(life)]);
};

/** With nothing sent, the start alone must bring what is overdue. */
const afterDrain: Moment = async ({ ready, traffic }) => {
  await ready;
  await traffic.drain();
  return 'when idle';
};

/** Leaves the next life a backlog. */
const withNoConsumers: Moment = async (life) => {
  await underLoad(life);
  await life.traffic.pause('consumers');
  await life.traffic.progress(500);
  return 'with a backlog';
};

export const MOMENTS = {
  ...{ afterConfirm, inFullFlow, whileDelivering, inCommit, inRecovery, afterDrain, withNoConsumers },
  ...{ inSegmentRewrite, inSegmentDeletion, inIndexCompaction },
} as const;

export type MomentName = keyof typeof MOMENTS;
