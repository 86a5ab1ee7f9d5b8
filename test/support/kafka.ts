import { randomBytes } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { kafkaLaunch, QUICK_START } from '../../bench/servers/kafka.ts';
import { askDesk, keep } from './kept-server.ts';

export const newName = (prefix) => `${prefix}-${randomBytes(6).toString('hex')}`;

/** The Kafka that all tests share. Its `securePort` has TLS under the authority `ca`, and SASL for `user` and `password`. */
export async function sharedKafka() {
  return witnessed(await askDesk(inject('kafka')));
}

/** A Kafka of the test's own, with `kill()` and `start()`. Each start takes seconds. */
export async function privateKafka() {
  const { witness } = await askDesk(inject('kafka'));
  const launch = await kafkaLaunch(new AbortController().signal, { javaFlags: QUICK_START });
  const { server, kill, start, remove } = await keep(launch);
  onTestFinished(remove);
  return { ...witnessed({ ...server.address, witness }), kill, start };
}

/**
 * All of this is done by Kafka's own Java clients. A record is `{ key, value, headers }`, with headers as a list of pairs.
 * Bytes are Latin-1 strings, or null.
 */
function witnessed(address) {
  const ask = async (action, request) => {
    const body = JSON.stringify({ port: address.port, ...request });
    const response = await fetch(`${address.witness}/${action}`, { method: 'POST', body });
    if (!response.ok) throw new Error(`the witness could not ${action}: ${await response.text()}`);
    return response.json();
  };
  return {
    ...address,
    url: `kafka://127.0.0.1:${address.port}`,
    /** Returns its name, which starts with `prefix`. */
    async topic(prefix, { partitions = 1, configs = {}, name = newName(prefix) } = {}) {
      await ask('create', { topic: name, partitions, configs });
      return name;
    },
    /** Returns the partition and offset of each. A `transaction` is to `commit`, to `abort` or to leave `open`. */
    produce: (topic, records, { compression = 'none', transaction } = {}) =>
      ask('produce', { topic, records, compression, transaction }),
    /** Commits the transaction that was left open on this topic. */
    commit: (topic) => ask('commit', { topic }),
    /** All that is committed, by partition and offset. */
    consume: (topic) => ask('consume', { topic }),
    /** As retention would, from the first partition. */
    removeBefore: (topic, offset) => ask('remove', { topic, offset }),
    /** `members` has the number of partitions of each, and `lag` what a lag monitor would show for this topic. */
    group: (group, topic) => ask('describe', { group, topic }),
  };
}
