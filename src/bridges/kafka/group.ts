/*
 * Membership of a consumer group. It only shares out the work and shows the progress: the positions are in the store,
 * which takes each record once whoever offers it. So a node that does not know its share reads every partition.
 *
 *   subscription = version (2), topics (4 + each 2 + n), user data (4 + n)
 *   assignment   = version (2), 1 (4), topic (2 + n), partitions (4 + each 4), user data (4)
 */
import {
  findCoordinatorV4,
  heartbeatV4,
  joinGroupV7,
  leaveGroupV4,
  offsetCommitV8,
  offsetFetchV8,
  syncGroupV5,
} from '@platformatic/kafka';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { type Cluster, pause } from './cluster.ts';
import { errorName, KafkaError, requireNoError } from './errors.ts';

export const BEAT_MS = 1000;
const MARK = 'tarry:';
const MOVED_PAUSE_MS = 200;
const MOVED_TRIES_MAX = 50;
/** Usual after a broker's start, and when a cluster gets its first group. */
const MOVED = ['COORDINATOR_LOAD_IN_PROGRESS', 'COORDINATOR_NOT_AVAILABLE', 'NOT_COORDINATOR'];
const REJOIN = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID', 'MEMBER_ID_REQUIRED'];

export interface GroupSetup {
  readonly group: string;
  readonly topic: string;
  readonly sessionMs: number;
  /** It outlives a run that fails, or the group would wait a whole session for the member that this node was. */
  readonly member: { id: string };
}

/** By partition. Undefined where it is not known yet. */
export type Positions = () => readonly (number | undefined)[];

export class Group {
  /** Why it is not a member, until it is one again. */
  fault: KafkaError | undefined;
  /** It is kept with each offset, so that one from an earlier topic of the same name is not believed. */
  topicId = '';
  readonly #cluster: Cluster;
  readonly #setup: GroupSetup;
  readonly #positions: Positions;
  readonly #signal: AbortSignal;
  readonly #committed = new Map<number, number>();
  #coordinator: number | undefined;
  #generation = -1;
  #share: ReadonlySet<number> | undefined;
  #doubts = 0;

  constructor(cluster: Cluster, setup: GroupSetup, positions: Positions, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#setup = setup;
    this.#positions = positions;
    this.#signal = signal;
  }

  reads(partition: number): boolean {
    return this.#share?.has(partition) ?? true;
  }

  /** Has the work shared out again, because a member may have died or the topic has grown. */
  doubt(): void {
    this.#share = undefined;
    this.#doubts++;
  }

  /** Until the signal fires. */
  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      try {
        if (this.#share) await this.#beat();
        else await this.#join();
        this.fault = undefined;
        if (!this.#share) continue;
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error;
        this.#share = undefined;
        this.fault = error;
      }
      await pause(BEAT_MS, this.#signal);
    }
  }

  /** The group's offsets, for those of the partitions that have one. */
  async offsets(partitionIndexes: number[]): Promise<Map<number, number>> {
    const { group: groupId, topic: name } = this.#setup;
    const asked = [{ groupId, memberEpoch: -1, topics: [{ name, partitionIndexes }] }];
    const { errorCode, partitions } = await this.#coordinated(async (broker) => {
      const [found] = (await this.#cluster.ask({ broker }, offsetFetchV8.api, asked, false)).groups;
      const partitions = found?.topics[0]?.partitions ?? [];
      return { partitions, errorCode: found?.errorCode || firstErrorIn(partitions) };
    });
    requireNoError(errorCode, `cannot read the offsets of the group '${groupId}'`);
    const known = partitions.filter(
      ({ committedOffset, metadata }) =>
        committedOffset >= 0n && (metadata === this.#mark || !metadata?.startsWith(MARK)),
    );
    return new Map(known.map(({ partitionIndex, committedOffset }) => [partitionIndex, Number(committedOffset)]));
  }

  /** So that the others need not wait for its session to end. */
  async leave(): Promise<void> {
    const broker = this.#coordinator;
    if (broker === undefined || !this.#setup.member.id) return;
    await this.#commit(broker);
    await this.#cluster.ask({ broker }, leaveGroupV4.api, this.#setup.group, [{ memberId: this.#setup.member.id }]);
  }

  async #join(): Promise<void> {
    const { group, topic, sessionMs } = this.#setup;
    const doubts = this.#doubts;
    // Under a name of its own, no other consumer can join and be given partitions that Tarry would then not read.
    const protocol = MARK + topic;
    // Kafka rebalances for a member whose subscription has changed.
    const offer = [{ name: protocol, metadata: withTopic(topic).u32(4).u32(doubts).finish() }];
    const joined = await this.#coordinated((broker) => {
      const terms = [group, sessionMs, sessionMs, this.#setup.member.id, null, 'consumer'] as const;
      return this.#cluster.ask({ broker, line: 'group' }, joinGroupV7.api, ...terms, offer, null);
    });
    this.#setup.member.id = joined.memberId || this.#setup.member.id;
    if (!this.#stays(joined.errorCode)) return;
    this.#generation = joined.generationId;
    const members = joined.members.map(({ memberId }) => memberId).sort();
    const shares = members.map((memberId, index) => {
      const partitions = [...this.#positions().keys()].filter((partition) => partition % members.length === index);
      const writer = withTopic(topic).u32(partitions.length);
      for (const partition of partitions) writer.u32(partition);
      return { memberId, assignment: writer.u32(0).finish() };
    });
    const { errorCode, assignment } = await this.#coordinated((broker) =>
      this.#cluster.ask({ broker, line: 'group' }, syncGroupV5.api, ...this.#who, 'consumer', protocol, shares),
    );
    if (!this.#stays(errorCode) || doubts !== this.#doubts) return;
    const reader = new ByteReader(assignment, withTopic(topic).length);
    this.#share = new Set(Array.from({ length: reader.u32() }, () => reader.u32()));
    this.#committed.clear();
  }

  async #beat(): Promise<void> {
    const { errorCode } = await this.#coordinated(async (broker) => {
      const beat = await this.#cluster.ask({ broker, line: 'group' }, heartbeatV4.api, ...this.#who);
      return { errorCode: beat.errorCode || (await this.#commit(broker)) };
    });
    if (!this.#stays(errorCode)) this.#share = undefined;
  }

  /** Resolves with an error code. */
  async #commit(broker: number): Promise<number> {
    const positions = this.#positions();
    const partitions = [...(this.#share ?? [])].flatMap((partitionIndex) => {
      const position = positions[partitionIndex];
      if (position === undefined || position === this.#committed.get(partitionIndex)) return [];
      return {
        partitionIndex,
        committedOffset: BigInt(position),
        committedLeaderEpoch: -1,
        committedMetadata: this.#mark,
      };
    });
    if (partitions.length === 0) return 0;
    const offsets = [{ name: this.#setup.topic, partitions }];
    const { topics } = await this.#cluster.ask({ broker }, offsetCommitV8.api, ...this.#who, offsets);
    const errorCode = firstErrorIn(topics[0]?.partitions ?? []);
    if (errorCode === 0)
      for (const one of partitions) this.#committed.set(one.partitionIndex, Number(one.committedOffset));
    return errorCode;
  }

  get #mark(): string {
    return MARK + this.topicId;
  }

  get #who(): [group: string, generation: number, member: string, instance: null] {
    return [this.#setup.group, this.#generation, this.#setup.member.id, null];
  }

  /** False if it must join again. */
  #stays(errorCode: number): boolean {
    const name = errorName(errorCode);
    if (name === 'UNKNOWN_MEMBER_ID') this.#setup.member.id = '';
    if (REJOIN.includes(name)) return false;
    requireNoError(errorCode, `cannot take part in the group '${this.#setup.group}'`);
    return true;
  }

  /** Follows the coordinator from broker to broker. */
  async #coordinated<Answer extends { errorCode: number }>(ask: (broker: number) => Promise<Answer>): Promise<Answer> {
    const { group } = this.#setup;
    for (let tries = 1; ; tries++) {
      let errorCode = 0;
      try {
        if (this.#coordinator === undefined) {
          const [found] = (await this.#cluster.askAny(findCoordinatorV4.api, 0, [group])).coordinators;
          errorCode = found?.errorCode ?? -1;
          if (errorCode === 0) this.#coordinator = found?.nodeId;
        }
        if (errorCode === 0) {
          const answer = await ask(this.#coordinator as number);
          errorCode = answer.errorCode;
          if (!MOVED.includes(errorName(errorCode))) return answer;
        }
      } catch (error) {
        this.#coordinator = undefined;
        throw error;
      }
      this.#coordinator = undefined;
      if (!MOVED.includes(errorName(errorCode)) || tries === MOVED_TRIES_MAX || this.#signal.aborted)
        requireNoError(errorCode, `cannot reach the group '${group}'`);
      await pause(MOVED_PAUSE_MS, this.#signal);
    }
  }
}

/** How both a subscription and an assignment begin. */
function withTopic(topic: string): ByteWriter {
  return new ByteWriter().u16(0).u32(1).u16(topic.length).text(topic);
}

function firstErrorIn(partitions: readonly { errorCode: number }[]): number {
  return partitions.find(({ errorCode }) => errorCode !== 0)?.errorCode ?? 0;
}
