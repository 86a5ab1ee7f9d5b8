import { expect, it } from 'vitest';
import { parseBridges } from '../../../src/config/bridges.ts';
import { tarry as run } from '../../cli/run.ts';
import { HOUR, START } from '../../support/broker.ts';
import { numbers, parkedIn, statusOf, until, untilState } from '../rabbitmq/kit.ts';
import { cancel, clientOf, headerOf, newRoute, startOn, valuesOf } from './kit.ts';

const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
const ADDED = ['x-due-at', 'x-tarry-id'];
const BINARY = String.fromCharCode(...numbers(256));

it("keeps keys, values and headers, also through an export, and partitions as Java's producer does", async () => {
  const route = await newRoute({ partitions: 7 });
  const { broker, holds } = await startOn(route);
  const originals = [
    { key: 'tombstone', value: null, headers: [] },
    { key: '', value: '', headers: [['empty', '']] },
    { key: BINARY, value: BINARY, headers: [['binary', BINARY]] },
    { key: 'null header', value: 'v', headers: [['nothing', null]] },
    { key: 'repeats', value: 'v', headers: ['a', 'b', 'a'].map((name, index) => [name, `${index}`]) },
    {
      key: 'odd names',
      value: 'v',
      headers: ['', '名', '__proto__', 'CC', 'n'.repeat(300)].map((name) => [name, 'v']),
    },
    ...numbers(40).map((length) => ({
      key: 'ké\xff'.repeat(20).slice(0, Number(length) + 1),
      value: 'v',
      headers: [],
    })),
    { key: null, value: 'keyless', headers: [] },
  ];
  const timing = route.later().headers;
  const places = await route.send(originals.map((record) => ({ ...record, headers: [...record.headers, ...timing] })));
  await holds({ scheduled: originals.length });

  const other = await startOn({ sinks: route.sinks });
  await untilState(other.broker, 'out', 'running');
  const input = (await run(broker, ['export'])).stdout;
  expect(await run(other.broker, ['import', '-'], { input })).toMatchObject({ code: 0 });
  await broker.advance(HOUR - 1);
  expect(await route.arrived()).toEqual([]);
  for (const each of [{ broker, holds }, other]) {
    await each.broker.advance(HOUR);
    await each.holds();
  }

  const arrived = await route.arrived();
  for (const [index, { key, value, headers }] of originals.entries()) {
    const copies = arrived
      .filter((record) => record.key === key)
      .map((record) => ({ ...record, headers: record.headers.filter(([name]) => !ADDED.includes(name)) }));
    const expected = { value, headers, ...(key !== null && { partition: places[index].partition }) };
    expect(copies, `the key ${key}`).toMatchObject([expected, expected]);
  }
  expect(headerOf(arrived[0], 'x-due-at')).toBe(String(START + HOUR));
});

it('reads and writes every compression', async () => {
  const route = await newRoute();
  const sinks = Object.fromEntries(
    COMPRESSIONS.map((compression) => [compression, { url: route.kafka.url, topic: route.target, compression }]),
  );
  const { broker, holds } = await startOn({ ...route, sinks: { ...route.sinks, ...sinks } });
  // The large ones take more than one block of each codec.
  const textsOf = (name) => [name, `${name} `.repeat(30_000)];
  for (const compression of COMPRESSIONS) {
    await route.send(
      textsOf(`from ${compression}`).map((text) => route.later(text)),
      { compression },
    );
    const messages = textsOf(`to ${compression}`).map((body) => ({ queue: compression, delay: '1h', body }));
    await clientOf(broker.server).scheduleBatch(messages);
  }
  await holds({ scheduled: 4 * COMPRESSIONS.length });
  await broker.advance(HOUR);
  await holds();
  const expected = COMPRESSIONS.flatMap((name) => [...textsOf(`from ${name}`), ...textsOf(`to ${name}`)]);
  expect(valuesOf(await route.arrived()).sort()).toEqual(expected.sort());
});

it('reads only committed transactions, replaces and cancels, and moves the offsets of its group', async () => {
  const route = await newRoute();
  const { send, keyed, later } = route;
  const { broker, holds } = await startOn(route);
  await send([keyed('a', 'old'), keyed('b'), keyed('c'), keyed('d')]);
  await send([later('aborted'), cancel('c')], { transaction: 'abort' });
  await send([keyed('a', 'new'), cancel('b'), later('committed')], { transaction: 'commit' });
  await route.untilGroup({ lag: 0 });
  await holds({ scheduled: 4 });

  await send([later('slow')], { transaction: 'open' });
  await send([later('aborted behind it')], { transaction: 'abort' });
  await broker.restart();
  await untilState(broker, 'in', 'running');
  await holds({ scheduled: 4 });
  await route.kafka.commit(route.delay);
  await route.untilGroup({ lag: 0, members: [1] });
  await holds({ scheduled: 5 });
  await until(async () => expect(await statusOf(broker, 'in')).toMatchObject({ kind: 'kafka', lag: { messages: 0 } }));

  expect(await clientOf(broker.server).cancel({ key: 'd' })).toBe(true);
  await broker.advance(HOUR);
  await holds();
  const arrived = await route.arrived();
  expect(valuesOf(arrived)).toEqual(['c', 'new', 'committed', 'slow']);
  expect(headerOf(arrived[0], 'x-released-key')).toBe('c');
});

it('parks what has a bad time or target, or is too large, with its place, and goes on', async () => {
  const route = await newRoute({ configs: { 'max.message.bytes': 2000 } });
  const { later, kafka } = route;
  const { broker, holds } = await startOn(route);
  const [forbidden, missing] = [await kafka.topic('forbidden'), `${route.target}-missing`];
  const small = numbers(30).map((number) => number.padEnd(200));
  await route.send([
    later('timeless', { 'x-deliver-in': undefined }),
    later('vague', { 'x-deliver-in': 'soon' }),
    later('aimless', { 'x-target-topic': undefined }),
    later('forbidden', { 'x-target-topic': forbidden }),
    later('x'.repeat(3000)),
    later('missing', { 'x-target-topic': missing }),
    // Together they are too large, but none is alone.
    ...small.map((value) => later(value)),
  ]);
  const headers = { 'x-target-topic': forbidden };
  await clientOf(broker.server).schedule({ queue: 'out', delay: '1h', body: 'by HTTP', headers });
  await holds({ scheduled: small.length + 3, parked: 4 });
  await broker.advance(HOUR);
  await holds({ parked: 7 });

  const place = (offset) => expect.stringContaining(`topic ${route.delay}, partition 0, offset ${offset}`);
  const unusable = (offset, words) => ({
    reason: 'unusable',
    origin: place(offset),
    detail: expect.stringMatching(words),
  });
  const parked = await parkedIn(broker);
  expect(parked).toMatchObject({
    timeless: unusable(0, /no time/),
    vague: unusable(1, /x-deliver-in/),
    aimless: unusable(2, /x-target-topic/),
    forbidden: unusable(3, forbidden),
    ['x'.repeat(20)]: { reason: 'refused', detail: place(4) },
    missing: { reason: 'refused', detail: place(5) },
    'by HTTP': { reason: 'refused', detail: expect.stringContaining(forbidden) },
  });
  expect(parked['x'.repeat(20)].detail).toMatch(/large/i);
  expect(valuesOf(await route.arrived())).toEqual(small);
  expect(await kafka.consume(forbidden)).toEqual([]);
});

it('raises an advisory for offsets that were removed before it read them, and goes on', async () => {
  const route = await newRoute();
  const { broker, holds } = await startOn(route);
  await route.send([route.later('read')]);
  await holds({ scheduled: 1 });
  expect(await clientOf(broker.server).advisories()).toEqual([]);

  broker.config.sources = [];
  await broker.restart();
  await route.send(['lost', 'lost too', 'kept'].map((value) => route.later(value)));
  await route.kafka.removeBefore(route.delay, 3);
  await resume(broker, route);
  await holds({ scheduled: 2 });
  expect(await clientOf(broker.server).advisories()).toMatchObject([
    { code: 'records-missed', explanation: expect.stringContaining(route.delay) },
  ]);
});

it.each([false, true])('lets a waiting cancel win over its overdue message (in a cluster: %s)', async (cluster) => {
  const route = await newRoute({ partitions: 4 });
  const { broker, holds } = await startOn(route, { cluster });
  const keys = numbers(20);
  await route.send([...keys, 'wanted'].map((key) => route.keyed(key)));
  await holds({ scheduled: keys.length + 1 });

  broker.config.sources = [];
  await broker.restart();
  // The cancels lie many batches behind a message that is itself overdue when it is read.
  const overdue = route.keyed('overdue', 'overdue', { 'x-deliver-in': undefined, 'x-deliver-at': String(START) });
  const between = numbers(6000).map((key) => ({ key, ...route.later(key, { 'x-deliver-in': '1d' }) }));
  await route.send([overdue, ...between, ...[...keys, 'overdue'].map(cancel)]);
  await resume(broker, route, { downMs: 2 * HOUR });
  await route.untilGroup({ lag: 0 });
  await holds({ scheduled: between.length });
  expect(valuesOf(await route.arrived())).toEqual(['wanted']);
});

/** Restarts a broker that has been running without its source, with it. */
function resume(broker, { sources }, options) {
  broker.config.sources = parseBridges(JSON.stringify(sources));
  return broker.restart(options);
}
