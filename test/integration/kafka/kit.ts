import { expect } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { newName, sharedKafka } from '../../support/kafka.ts';
import { startTarry } from '../../support/process.ts';
import { bridged, retrying, until } from '../rabbitmq/kit.ts';

export const valuesOf = (records) => records.map(({ value }) => value);
export const headerOf = ({ headers }, name) => headers.find(([each]) => each === name)?.[1];
export const clientOf = ({ httpPort }) => connect(`http://guest:guest@127.0.0.1:${httpPort}`);
export const cancel = (key) => ({ key, headers: [['x-schedule-cancel', key]] });

/** A delay topic and a target, and the settings of the source `in` and the sink `out` between them. */
export async function newRoute({ kafka: given, partitions = 1, configs, both, sink, source } = {}) {
  const kafka = given ?? (await sharedKafka());
  const [delay, target] = await Promise.all([
    kafka.topic('delay', { partitions }),
    kafka.topic('target', { partitions, configs }),
  ]);
  const group = newName('group');
  const later = (value, headers) => ({
    value,
    headers: Object.entries({ 'x-deliver-in': '1h', 'x-target-topic': target, ...headers }).filter(([, text]) => text),
  });
  return {
    kafka,
    delay,
    target,
    sinks: { out: { url: kafka.url, topics: [`${target}*`], ...both, ...sink } },
    sources: { in: { url: kafka.url, topic: delay, to: 'out', group, ...both, ...source } },
    /** A record for the target in an hour. A header that is given as undefined is left out. */
    later,
    /** The same, with one key for both Kafka and Tarry. */
    keyed: (key, value = key, headers = {}) => ({ key, ...later(value, { 'x-schedule-key': key, ...headers }) }),
    send: (records, options) => kafka.produce(delay, records, options),
    arrived: () => kafka.consume(target),
    untilGroup: (expected) => until(async () => expect(await kafka.group(group, delay)).toMatchObject(expected)),
  };
}

/** A Tarry on the manual clock. */
export async function startOn({ sinks, sources }, settings) {
  const broker = await bridged({ sinks, sources, ...settings });
  const holds = (counts) =>
    retrying(broker, 'in', async () => {
      const errors = JSON.stringify(broker.log.lines.filter(({ level }) => level === 'warn').slice(-2));
      expect(await broker.counts(), errors).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0, ...counts });
    });
  return { broker, holds };
}

/** A Tarry that is a process, in real time. */
export async function spawnOn({ sinks, sources }, options) {
  const args = ['--sinks', JSON.stringify(sinks), '--sources', JSON.stringify(sources)];
  const node = await startTarry({ ...options, args });
  const tarry = clientOf(node);
  const untilMoved = (name) =>
    until(async () => {
      const { counts } = (await tarry.bridges()).find((bridge) => bridge.name === name);
      expect(counts.messages).toBeGreaterThan(0);
    });
  return { ...node, tarry, untilMoved };
}

/** Each value is there, with one id on all its copies, which no other has. A message scheduled twice would have two. */
export function expectScheduledOnce(records, values) {
  expect([...new Set(valuesOf(records))].sort()).toEqual(values.toSorted());
  const ids = new Set(records.map((record) => headerOf(record, 'x-tarry-id')));
  const pairs = new Set(records.map((record) => `${record.value} ${headerOf(record, 'x-tarry-id')}`));
  expect([ids.size, pairs.size]).toEqual([values.length, values.length]);
}
