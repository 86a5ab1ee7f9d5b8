/*
 * An idempotent producer. A batch whose fate is unknown is sent again exactly as it was, so that Kafka knows it by its
 * sequence. If that does not settle it, the producer takes a new id: other records under that sequence would be dropped.
 */
import { type CompressionAlgorithmValue, initProducerIdV4, NumericMap } from '@platformatic/kafka';
import type { BridgeContext, SendOutcome } from '../kind.ts';
import { type Cluster, pause, REQUEST_MS, type Topic } from './cluster.ts';
import { describeCode, errorName, KafkaError, requireNoError } from './errors.ts';
import { partitionOf } from './partitioner.ts';
import { bytesMaxOf, produce, type RecordParts } from './produce.ts';

/** Below the million bytes that Kafka allows by default. */
const BATCH_BYTES = 900_000;
const SEQUENCE_MAX = 2 ** 30;
const RETRY_PAUSES_MS = [50, 200, 500, 1000];
const TOPICS_LIFE_MS = 30_000;
/** Nothing of the batch was written, and a part of it may pass. */
const BAD_BATCH = ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_RECORD'];
const BAD_TOPIC = ['UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED', 'INVALID_TOPIC_EXCEPTION'];
const LOST_TRACK = ['OUT_OF_ORDER_SEQUENCE_NUMBER', 'UNKNOWN_PRODUCER_ID', 'INVALID_PRODUCER_EPOCH'];

export interface Produced {
  readonly topic: string;
  readonly record: RecordParts;
  /** Called once. */
  settle(outcome: SendOutcome): void;
}

/** What is still to go to one partition. */
interface Run {
  readonly topic: string;
  readonly partition: number;
  readonly waiting: Produced[];
  /** Lowered when a batch is refused. */
  countMax: number;
  /** Of the batch at the front, in a row. */
  failures: number;
}

interface Identity {
  readonly producerId: bigint;
  readonly producerEpoch: number;
  readonly sequences: NumericMap;
  spent: boolean;
}

type Answer = { readonly name: string; readonly words: string };

export class Producer {
  readonly #cluster: Cluster;
  readonly #compression: CompressionAlgorithmValue;
  readonly #signal: AbortSignal;
  readonly #health: BridgeContext['health'];
  readonly #topics = new Map<string, Topic>();
  #topicsSince = 0;
  #identity: Identity | undefined;
  /** Records with no key stay together, and the next lot goes to the next partition. */
  #turn = Math.floor(Math.random() * 2 ** 20);

  constructor(cluster: Cluster, compression: CompressionAlgorithmValue, { signal, health }: BridgeContext) {
    this.#cluster = cluster;
    this.#compression = compression;
    this.#signal = signal;
    this.#health = health;
  }

  async identify(): Promise<Identity> {
    for (let tries = 0; !this.#identity || this.#identity.spent; tries++) {
      const answer = await this.#cluster.askAny(initProducerIdV4.api, null, REQUEST_MS, -1n, -1);
      const { errorCode, producerId, producerEpoch } = answer;
      // A broker that has just started has yet to be given its ids.
      if (errorName(errorCode) === 'COORDINATOR_LOAD_IN_PROGRESS' && (await this.#pause(tries))) continue;
      requireNoError(errorCode, 'cannot become a producer');
      this.#identity = { producerId, producerEpoch, sequences: new NumericMap(), spent: false };
    }
    return this.#identity;
  }

  /** In order within each partition. After a rejection the producer must not be used again. */
  async send(records: readonly Produced[]): Promise<void> {
    const identity = await this.identify();
    await this.#findTopics([...new Set(records.map(({ topic }) => topic))]);
    for (let runs = this.#runsOf(records); runs.length > 0; ) {
      const byLeader = new Map<number, Run[]>();
      for (const run of runs) {
        const leader = this.#topics.get(run.topic)?.leaders[run.partition] ?? -1;
        if (!byLeader.get(leader)?.push(run)) byLeader.set(leader, [run]);
      }
      await Promise.all(Array.from(byLeader, ([leader, own]) => this.#produce(identity, leader, own)));
      runs = runs.filter(({ waiting }) => waiting.length > 0);
      const failed = runs.filter(({ failures }) => failures > 0);
      if (failed.length === 0) continue;
      await this.#pause(Math.max(...failed.map(({ failures }) => failures)) - 1);
      // If this fails, so will the next attempt, which reports it.
      await this.#refresh([...new Set(failed.map(({ topic }) => topic))]).catch(() => {});
    }
  }

  /** False if there have been enough tries. */
  async #pause(tries: number): Promise<boolean> {
    const pauseMs = RETRY_PAUSES_MS[tries];
    if (pauseMs !== undefined) await pause(pauseMs, this.#signal);
    return pauseMs !== undefined && !this.#signal.aborted;
  }

  async #refresh(names: readonly string[]): Promise<void> {
    for (const [name, topic] of await this.#cluster.topics(names)) this.#topics.set(name, topic);
  }

  /** A topic that has just been made is unknown to some brokers for a moment. */
  async #findTopics(names: readonly string[]): Promise<void> {
    if (performance.now() > this.#topicsSince + TOPICS_LIFE_MS) {
      this.#topics.clear();
      this.#topicsSince = performance.now();
    }
    const missing = (): string[] => names.filter((name) => this.#topics.get(name)?.errorCode !== 0);
    const isNew = missing().some((name) => !this.#topics.has(name));
    for (let tries = 0; missing().length > 0; tries++) {
      await this.#refresh(missing());
      if (missing().length === 0 || !isNew || !(await this.#pause(tries))) return;
    }
  }

  #runsOf(records: readonly Produced[]): Run[] {
    const runs = new Map<string, Run>();
    const turn = this.#turn++;
    for (const one of records) {
      const { topic, record } = one;
      const { errorCode, leaders } = this.#topics.get(topic) as Topic;
      if (errorCode !== 0) {
        const words = `cannot write to the topic '${topic}': ${describeCode(errorCode)}`;
        one.settle(BAD_TOPIC.includes(errorName(errorCode)) ? { refused: words } : { again: words });
        continue;
      }
      const partition = record.key ? partitionOf(record.key, leaders.length) : anyLed(leaders, turn);
      const name = `${topic}:${partition}`;
      if (!runs.get(name)?.waiting.push(one))
        runs.set(name, { topic, partition, waiting: [one], countMax: records.length, failures: 0 });
    }
    return [...runs.values()];
  }

  /** One batch of each run. */
  async #produce(identity: Identity, broker: number, runs: readonly Run[]): Promise<void> {
    const counts = runs.map(batchLength);
    const batches = runs.map(({ topic, partition, waiting }, index) => ({
      ...{ topic, partition, sequence: identity.sequences.getWithDefault(`${topic}:${partition}`, 0) },
      records: waiting.slice(0, counts[index]).map(({ record }) => record),
    }));
    const options = { ...identity, compression: this.#compression };
    const answers = new Map<string, Answer>();
    let silence = 'the broker did not answer for a partition';
    try {
      const waitMs = REQUEST_MS - 5000;
      const answer = await this.#cluster.ask({ broker }, produce, waitMs, batches, options);
      for (const { name, partitionResponses } of answer.responses) {
        for (const { index, errorCode, errorMessage } of partitionResponses)
          answers.set(`${name}:${index}`, { name: errorName(errorCode), words: describeCode(errorCode, errorMessage) });
      }
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      silence = error.message;
      // Against a broker that hangs, the attempts take minutes.
      if (!this.#signal.aborted) this.#health.failed(error);
    }
    for (const [index, run] of runs.entries()) {
      const answer = answers.get(`${run.topic}:${run.partition}`) ?? { name: '', words: silence };
      this.#settle(identity, run, counts[index] as number, answer);
    }
  }

  #settle(identity: Identity, run: Run, count: number, { name, words }: Answer): void {
    const settle = (length: number, outcome: SendOutcome): void => {
      for (const one of run.waiting.splice(0, length)) one.settle(outcome);
    };
    const why = `cannot write to the topic '${run.topic}': ${words}`;
    // After an attempt that may have been written, a refusal does not show that the sequence is free.
    const isFirst = run.failures === 0;
    if (name === 'NONE' || name === 'DUPLICATE_SEQUENCE_NUMBER') {
      const before = identity.sequences.postIncrement(`${run.topic}:${run.partition}`, count, 0);
      identity.spent ||= before > SEQUENCE_MAX;
      run.failures = 0;
      settle(count, 'sent');
    } else if (isFirst && BAD_BATCH.includes(name)) {
      if (count === 1) settle(1, { refused: why });
      else run.countMax = count >> 1;
    } else if (isFirst && name !== 'UNKNOWN_TOPIC_OR_PARTITION' && BAD_TOPIC.includes(name)) {
      settle(run.waiting.length, { refused: why });
    } else if (++run.failures > RETRY_PAUSES_MS.length || LOST_TRACK.includes(name) || this.#signal.aborted) {
      identity.spent = true;
      settle(run.waiting.length, { again: why });
    }
  }
}

function anyLed(leaders: readonly number[], turn: number): number {
  for (let step = 0; step < leaders.length; step++) {
    const partition = (turn + step) % leaders.length;
    if (leaders[partition] !== -1) return partition;
  }
  return 0;
}

/** The same until the batch is settled or refused. */
function batchLength({ waiting, countMax }: Run): number {
  let count = 0;
  let bytes = 0;
  for (const { record } of waiting) {
    bytes += bytesMaxOf(record);
    if (count === countMax || (count > 0 && bytes > BATCH_BYTES)) break;
    count++;
  }
  return count;
}
