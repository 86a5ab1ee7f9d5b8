import type { CompressionAlgorithmValue } from '@platformatic/kafka';
import { deferred } from '../../core/deferred.ts';
import { Refusal } from '../../core/errors.ts';
import { textOf } from '../../core/message/table.ts';
import type { BridgeContext, Outgoing, Outlet, SendOutcome } from '../kind.ts';
import type { Address } from './address.ts';
import { Cluster } from './cluster.ts';
import { loadCodecs } from './codecs.ts';
import { type Produced, Producer } from './producer.ts';
import { KAFKA_HEADERS, toRecord } from './records.ts';
import type { TargetOf } from './target.ts';

export interface OutletSetup {
  readonly address: Address;
  readonly targetOf: TargetOf;
  readonly compression: CompressionAlgorithmValue;
}

export async function openOutlet(setup: OutletSetup, context: BridgeContext): Promise<Outlet> {
  const { signal } = context;
  const { address, targetOf, compression } = setup;
  if (compression === 'zstd') await loadCodecs();
  signal.throwIfAborted();
  const cluster = new Cluster(address);
  const producer = new Producer(cluster, compression, context);
  const close = async (): Promise<void> => {
    signal.removeEventListener('abort', close);
    cluster.close();
  };
  signal.addEventListener('abort', close);
  try {
    await producer.identify();
  } catch (error) {
    await close();
    throw error;
  }
  const ended = deferred<Error>();
  // So that a sink with nothing to send still shows that the cluster has gone.
  cluster.onLost = () => void cluster.topics([]).catch(ended.resolve);
  return { send: (batch) => send(producer, targetOf, batch), ended: ended.promise, close };
}

async function send(producer: Producer, targetOf: TargetOf, batch: readonly Outgoing[]): Promise<SendOutcome[]> {
  const outcomes = new Array<SendOutcome>(batch.length);
  const records: Produced[] = [];
  for (const [index, { id, message }] of batch.entries()) {
    const { headers } = message.properties;
    const settle = (outcome: SendOutcome): void => {
      outcomes[index] = outcome;
      if (outcome === 'sent' || !('refused' in outcome)) return;
      const origin = headers.get(KAFKA_HEADERS.origin);
      if (origin) outcomes[index] = { refused: `from ${textOf(origin)}: ${outcome.refused}` };
    };
    try {
      records.push({ topic: targetOf(headers), record: toRecord(message, id), settle });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      settle({ refused: error.message });
    }
  }
  await producer.send(records);
  return outcomes;
}
