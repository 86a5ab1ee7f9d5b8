/* Reads the delay topic: a loop for each broker that leads a partition, one for the group, and one that watches over them. */
import { setMaxListeners } from 'node:events';
import { fetchV13, listOffsetsV7 } from '@platformatic/kafka';
import type { Lag } from '../../core/bridging/status.ts';
import { systemClock } from '../../core/clock.ts';
import { deferred } from '../../core/deferred.ts';
import type { SourceContext } from '../kind.ts';
import { follow } from '../waiting.ts';
import type { Address } from './address.ts';
import { CatchUp } from './catch-up.ts';
import { Cluster, pause, type Topic } from './cluster.ts';
import { loadCodecs } from './codecs.ts';
import { describeCode, errorName, KafkaError, requireNoError } from './errors.ts';
import { Group, type GroupSetup } from './group.ts';
import { Deposed, Partition } from './partition.ts';

/** An answer is decoded in one go, during which nothing is released. A larger batch still comes whole. */
const FETCH_BYTES = { all: 1024 * 1024, partition: 256 * 1024 } as const;
/** Also how long a partition that has become this node's may wait for its turn. */
const FETCH_WAIT_MS = 250;
const WATCH_MS = { catchingUp: 20, usual: 250 } as const;
const RETRY_MS = 500;
const METADATA_MS = 5000;
const LEAVE_MS = 1000;
const ISOLATION = { uncommitted: 0, committed: 1 } as const;
const EDGE = { start: -2n, end: -1n } as const;

interface Edge {
  readonly offset: number;
  readonly epoch: number;
}

export interface IntakeSetup extends GroupSetup {
  readonly address: Address;
}

export class Intake {
  readonly #setup: IntakeSetup;
  readonly #context: SourceContext;
  readonly #cluster: Cluster;
  readonly #group: Group;
  readonly #stop = new AbortController();
  readonly #failure = deferred<never>();
  readonly #partitions: Partition[] = [];
  /** The brokers that have a loop. */
  readonly #leaders = new Set<number>();
  /** Those that a loop is working on, which that of a new leader must leave alone meanwhile. */
  readonly #busy = new Set<Partition>();
  #refreshAt = 0;
  #catchUp: CatchUp | undefined;
  #reported: KafkaError | undefined;

  constructor(setup: IntakeSetup, context: SourceContext) {
    this.#setup = setup;
    this.#context = context;
    this.#cluster = new Cluster(setup.address, setup.sessionMs);
    this.#group = new Group(this.#cluster, setup, () => this.#positions, this.#stop.signal);
    setMaxListeners(0, this.#stop.signal);
  }

  async run(): Promise<void> {
    const { signal } = this.#stop;
    const stopped = deferred();
    signal.addEventListener('abort', () => stopped.resolve());
    const unfollow = follow(this.#context.signal, this.#stop);
    try {
      await Promise.race([this.#watch(), this.#failure.promise, stopped.promise]);
    } finally {
      unfollow();
      this.#stop.abort();
      const cancel = systemClock.after(LEAVE_MS, () => this.#cluster.close());
      // If it cannot say goodbye, its session ends by itself.
      await this.#group.leave().catch(() => {});
      cancel();
      this.#cluster.close();
    }
  }

  get #positions(): (number | undefined)[] {
    return this.#partitions.map(({ position }) => position);
  }

  /** While it catches up a node relies on no other, which may have died with it. */
  get #own(): Partition[] {
    return this.#partitions.filter(({ index }) => !this.#catchUp?.done || this.#group.reads(index));
  }

  async #watch(): Promise<void> {
    const { signal } = this.#stop;
    await loadCodecs();
    await this.#refresh();
    this.#context.health.lag = () => this.#lag();
    this.#context.onNodesChanged(() => this.#group.doubt());
    this.#group.run().catch(this.#failure.reject);
    while (!signal.aborted) {
      if (performance.now() >= this.#refreshAt) await this.#refresh();
      const hold = this.#context.hold();
      hold.setReached(true);
      if (!this.#catchUp?.follows(hold)) this.#catchUp = new CatchUp(hold);
      await this.#catchUp.look(this.#positions, () => this.#ends());
      if (signal.aborted) return;
      this.#report();
      await pause(this.#catchUp.done ? WATCH_MS.usual : WATCH_MS.catchingUp, signal);
    }
  }

  async #refresh(): Promise<void> {
    const { topic: name } = this.#setup;
    const topics = await this.#cluster.topics([name]).catch((error: unknown) => {
      if (!this.#stop.signal.aborted) this.#context.hold().setReached(false);
      throw error;
    });
    this.#context.hold().setReached(true);
    const { errorCode, id, leaders } = topics.get(name) as Topic;
    requireNoError(errorCode, `cannot read the topic '${name}'`);
    this.#group.topicId ||= id;
    if (id !== this.#group.topicId) throw new KafkaError(`the topic '${name}' has been deleted and made again`);
    this.#refreshAt = performance.now() + METADATA_MS;
    if (leaders.length > this.#partitions.length) this.#group.doubt();
    for (const [index, leader] of leaders.entries()) {
      this.#partitions[index] ??= new Partition(this.#context, { name, id }, index);
      this.#partitions[index].leader = leader;
    }
    for (const leader of leaders) {
      if (this.#leaders.has(leader)) continue;
      this.#leaders.add(leader);
      this.#readFrom(leader).catch(this.#failure.reject);
    }
  }

  #report(): void {
    const { health } = this.#context;
    const own = this.#own;
    const fault = own.find((partition) => partition.fault)?.fault ?? this.#group.fault;
    if (fault && fault !== this.#reported) {
      health.failed(fault);
      // Leaders may have moved.
      this.#refreshAt = 0;
    }
    this.#reported = fault;
    if (!fault && own.every(({ position }) => position !== undefined)) health.set(own.length ? 'running' : 'standby');
  }

  #lag(): Lag {
    const waiting = this.#own.filter(({ behind }) => behind > 0);
    const now = Date.now();
    return {
      messages: waiting.reduce((sum, { behind }) => sum + behind, 0),
      ms: waiting.reduce(
        (most, { takingSince = now }) => (takingSince < 0 ? most : Math.max(most, now - takingSince)),
        0,
      ),
    };
  }

  /** A broker that fails holds up only its own partitions. A fault of the store ends the run. */
  async #readFrom(broker: number): Promise<void> {
    const { signal } = this.#stop;
    for (let turn = 0; !signal.aborted; turn++) {
      const own = this.#own.filter((partition) => partition.leader === broker && !this.#busy.has(partition));
      // An answer is filled in the order asked, so each must come first in turn.
      own.push(...own.splice(0, turn % (own.length || 1)));
      for (const partition of own) this.#busy.add(partition);
      const fault = own.length > 0 ? await orFault(this.#read(broker, own)) : undefined;
      for (const partition of own) {
        this.#busy.delete(partition);
        if (fault) partition.fault = fault;
      }
      if (own.length === 0) await pause(FETCH_WAIT_MS, signal);
      else if (own.some((partition) => partition.fault)) await pause(RETRY_MS, signal);
    }
  }

  async #read(broker: number, own: readonly Partition[]): Promise<void> {
    await this.#place(broker, own);
    const partitions = own.map(({ index, position }) => ({
      ...{ partition: index, fetchOffset: BigInt(position as number), partitionMaxBytes: FETCH_BYTES.partition },
      ...{ currentLeaderEpoch: -1, lastFetchedEpoch: -1 },
    }));
    const what = `cannot read the topic '${this.#setup.topic}'`;
    const noSession = [0, -1] as const;
    const { errorCode, responses } = await this.#cluster.ask(
      { broker, line: 'fetch' },
      fetchV13.api,
      ...([FETCH_WAIT_MS, 1, FETCH_BYTES.all, ISOLATION.committed, ...noSession] as const),
      [{ topicId: this.#group.topicId, partitions }],
      [],
      '',
    );
    requireNoError(errorCode, what);
    if (this.#stop.signal.aborted) return;
    const take = async (fetched: fetchV13.FetchResponsePartition): Promise<void> => {
      const partition = this.#partitions[fetched.partitionIndex] as Partition;
      partition.fault = undefined;
      if (fetched.errorCode === 0) await partition.take(fetched);
      else if (errorName(fetched.errorCode) === 'OFFSET_OUT_OF_RANGE')
        partition.fault = await orFault(this.#recover(broker, partition));
      else
        partition.fault = new KafkaError(`${what}, partition ${partition.index}: ${describeCode(fetched.errorCode)}`);
    };
    await Promise.all(responses.flatMap((topic) => topic.partitions.map(take)));
  }

  /** One that the store has never heard of starts where the group has got to, or else at its first record. */
  async #place(broker: number, own: readonly Partition[]): Promise<void> {
    const unplaced = (): Partition[] => own.filter(({ position }) => position === undefined);
    await Promise.all(unplaced().map((partition) => partition.recall()));
    const fresh = unplaced();
    if (fresh.length === 0) return;
    const offsets = await this.#group.offsets(fresh.map(({ index }) => index));
    const starts = await this.#edges(broker, fresh, 'start');
    await Promise.all(
      fresh.map((one) => one.startAt(offsets.get(one.index) ?? (starts.get(one.index) as Edge).offset)),
    );
  }

  async #recover(broker: number, partition: Partition): Promise<void> {
    const edge = async (which: keyof typeof EDGE): Promise<Edge> =>
      (await this.#edges(broker, [partition], which)).get(partition.index) as Edge;
    const [start, end] = [await edge('start'), await edge('end')];
    await partition.recover({ start: start.offset, end: end.offset, epoch: end.epoch }).catch((error: unknown) => {
      if (error instanceof Deposed) this.#cluster.preferAnyBut(broker);
      throw error;
    });
  }

  /** One whose broker does not answer counts as behind, so that the others still get the time that they need. */
  async #ends(): Promise<number[]> {
    const ends = this.#positions.map((position = 0) => position + 1);
    for (const broker of new Set(this.#partitions.map(({ leader }) => leader))) {
      const led = this.#partitions.filter(({ leader }) => leader === broker);
      await orFault(
        this.#edges(broker, led, 'end').then((found) => {
          for (const [index, { offset }] of found) ends[index] = offset;
        }),
      );
    }
    return ends;
  }

  /** The end lies past any open transaction, behind which a cancel may be waiting. */
  async #edges(broker: number, led: readonly Partition[], which: keyof typeof EDGE): Promise<Map<number, Edge>> {
    const { topic: name } = this.#setup;
    const partitions = led.map(({ index }) => ({
      partitionIndex: index,
      currentLeaderEpoch: -1,
      timestamp: EDGE[which],
    }));
    const { topics } = await this.#cluster.ask({ broker }, listOffsetsV7.api, -1, ISOLATION.uncommitted, [
      { name, partitions },
    ]);
    return new Map(
      topics[0]?.partitions.map(({ partitionIndex, errorCode, offset, leaderEpoch }) => {
        requireNoError(errorCode, `cannot read the topic '${name}', partition ${partitionIndex}`);
        return [partitionIndex, { offset: Number(offset), epoch: leaderEpoch }];
      }),
    );
  }
}

async function orFault(work: Promise<void>): Promise<KafkaError | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof KafkaError) return error;
    throw error;
  }
}
