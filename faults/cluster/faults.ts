/* Each fault breaks a cluster, checks what docs/cluster.md says of it, and mends it. */
import assert from 'node:assert/strict';
import { trapCommit } from '../network/commit-trap.ts';
import type { Pair } from '../network/pair.ts';
import { inTime } from './probe.ts';
import type { Scene } from './scene.ts';

export type Fault = (scene: Scene) => Promise<void>;

async function frozen(scene: Scene): Promise<void> {
  scene.victim.freeze();
  await scene.expectTakeover();
  scene.victim.thaw();
  await scene.expectDismissal();
}

const cutOff =
  (how: 'reset' | 'silence' | 'partition'): Fault =>
  async (scene) => {
    scene.link[how]();
    await Promise.all([scene.expectTakeover(), scene.expectOutage([scene.victim])]);
    scene.link.mend();
    await scene.expectDismissal();
  };

/** Work moves to another node, or to another run of the database. */
export const FAILOVERS = {
  async 'a node is killed'(scene) {
    await scene.victim.kill();
    await scene.expectTakeover();
    await scene.cluster.restart(scene.victim);
  },
  'a node is frozen': frozen,
  async 'a node is frozen while it holds the lock'(scene) {
    const holding = trapCommit(scene.link, 'before', 'never-committed');
    void scene.write('never-committed');
    await inTime('the commit', holding);
    await frozen(scene);
  },
  "a node's link is reset": cutOff('reset'),
  "a node's link falls silent": cutOff('silence'),
  "a node's link is partitioned, and what it held arrives late": cutOff('partition'),
  async 'the database crashes'(scene) {
    const { database, nodes } = scene.cluster;
    await database.primary.stop('immediate');
    const outage = await scene.expectOutage(nodes);
    await database.primary.resume();
    await scene.expectRecovery(outage);
    await scene.expectNoLoss();
  },
  async 'the primary crashes, and the standby is promoted'(scene) {
    const { database, nodes } = scene.cluster;
    await database.primary.stop('immediate');
    const outage = await scene.expectOutage(nodes);
    await database.promote();
    await database.replaceStandby();
    await scene.expectRecovery(outage);
  },
  async "the primary's machine vanishes, and the standby is promoted"(scene) {
    const { database, nodes } = scene.cluster;
    const links = nodes.map((node) => node.linkTo(database.primary));
    for (const link of links) link.silence();
    await database.primary.stop('immediate');
    await database.promote();
    await database.replaceStandby();
    await inTime('a confirm or a close', scene.write('on the new primary'));
    for (const link of links) link.mend();
  },
  async 'the standby is promoted while the primary still runs'(scene) {
    const { database, nodes } = scene.cluster;
    await database.promote();
    // The old primary shows commits that will never exist, and none of them may be confirmed.
    await scene.expectOutage(nodes);
    await database.replaceStandby();
    await inTime(
      'a confirm or a close',
      scene.write('on the new primary').catch(() => false),
    );
  },
} as const satisfies Record<string, Fault>;

/** After `fault` a write is confirmed, it is there once, and nobody has lost anything. */
const survives =
  (fault: Fault): Fault =>
  async (scene) => {
    await fault(scene);
    assert(await inTime('a confirm', scene.write('after')), 'a publish failed');
    await scene.expectNoLoss(['after']);
  };

const inDoubt =
  (when: 'before' | 'after' | 'late', then: (pair: Pair, scene: Scene) => unknown): Fault =>
  async (scene) => {
    const trapped = trapCommit(scene.link, when, 'in-doubt');
    const confirmed = scene.write('in-doubt');
    await then(await inTime('the commit', trapped), scene);
    assert(await inTime('the confirm of a commit in doubt', confirmed), 'a commit in doubt was refused');
    await scene.expectNoLoss(['in-doubt']);
  };

/** Too short for a takeover. */
export const LINK_FAULTS = {
  'a link is reset five times': survives(async (scene) => {
    for (let round = 0; round < 5; round++) {
      scene.link.reset();
      scene.link.mend();
      assert(await inTime('a confirm', scene.holder.send('nowhere', 'between')), 'a publish failed');
    }
  }),
  'a link is partitioned for a moment': survives(async (scene) => {
    scene.link.partition();
    await scene.pause(1500);
    scene.link.mend();
  }),
  'a link ends, and the database is not told': survives(async ({ link }) => link.halfOpen('client')),
  'a COMMIT is lost, and the database keeps the lock': inDoubt('before', (pair) => pair.halfOpen('client')),
  'the answer to a COMMIT is lost': inDoubt('after', (pair) => pair.cut()),
  'a COMMIT arrives after its node has given up on it': inDoubt('late', async (pair, scene) => {
    pair.strand();
    // Around the moment when the node is back and looks it up.
    await scene.pause(500);
    pair.release();
  }),
} as const satisfies Record<string, Fault>;

/** These wait for the node's own timeouts, and may end in a takeover. */
export const SLOW_LINK_FAULTS = {
  async 'a link ends, and the node is not told'(scene) {
    scene.link.halfOpen('server');
    await inTime('a confirm or a close', scene.write('after'));
  },
  'a COMMIT is carried out, and the node waits in vain for the answer': inDoubt('after', () => {}),
} as const satisfies Record<string, Fault>;
