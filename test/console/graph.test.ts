import { expect, test } from 'vitest';
import { graphOf, neighbourhoodOf, wholeOf } from '../../console/src/pages/topology/graph.ts';
import { layOut } from '../../console/src/pages/topology/layout.ts';
import { deadTo, declared } from './declared.ts';

const waysOf = ({ ways }) => ways.map(({ from, kind, to }) => `${from.name} ${kind} ${to.name}`).sort();
const deadEndsOf = ({ stops }) => stops.flatMap(({ name, deadEnds }) => deadEnds.map((end) => `${name} ${end}`)).sort();

test('has a way for each binding and rule, and leaves out unused built-in exchanges', async () => {
  const { topology, advisories } = await declared({
    exchanges: {
      later: { type: 'x-delayed-message', arguments: { 'x-delayed-type': 'topic', 'alternate-exchange': 'rest' } },
      rest: { type: 'fanout' },
    },
    queues: {
      wait: { 'x-message-ttl': 5000, ...deadTo('', 'work') },
      work: { 'x-retry-delays': '1s 1m', ...deadTo('rest') },
      failed: {},
    },
    bindings: [
      ['later', { queue: 'work', routingKey: 'a.*' }],
      ['later', { queue: 'work', routingKey: 'b.*' }],
      ['rest', { queue: 'failed' }],
    ],
  });
  const graph = graphOf(topology, advisories, true);
  expect(waysOf(graph)).toEqual([
    'later alternate rest',
    'later delay work',
    'rest binding failed',
    'wait ttl work',
    'work dead-letter rest',
    'work retry work',
  ]);
  expect(graph.ways.find(({ kind }) => kind === 'delay').keys.sort()).toEqual(['a.*', 'b.*']);
  expect(graph.stops.map(({ name }) => name).sort()).toEqual(['failed', 'later', 'rest', 'wait', 'work']);
  expect(deadEndsOf(graph)).toEqual([]);
});

test('marks dead ends, but not what may only be hidden from the user', async () => {
  const { topology, advisories } = await declared({
    exchanges: { empty: {} },
    queues: {
      a: deadTo('typo'),
      b: deadTo('', 'gone'),
      c: { 'x-message-ttl': 5000 },
      d: { 'x-retry-delays': '1s' },
      e: { 'x-message-ttl': 5000, ...deadTo('', 'e') },
    },
  });
  const certain = ['b dead-letter-unroutable', 'c ttl-without-dead-letter', 'd retries-dropped', 'e dead-letter-cycle'];
  expect(deadEndsOf(graphOf(topology, advisories, false))).toEqual(certain);
  expect(deadEndsOf(graphOf(topology, advisories, true))).toEqual([
    ...certain,
    'empty unbound',
    'gone missing-queue',
    'typo missing-exchange',
  ]);
});

test('a neighbourhood has what leads in and out, and of a wide fan-out only a part', async () => {
  const names = Array.from({ length: 45 }, (_, index) => `q${index}`);
  const { topology } = await declared({
    exchanges: { front: {}, wide: { type: 'fanout' } },
    queues: { ...Object.fromEntries(names.map((name) => [name, {}])), q0: deadTo('', 'failed'), failed: {} },
    bindings: [['front', { exchange: 'wide' }], ...names.map((queue) => ['wide', { queue }])],
  });
  const graph = graphOf(topology, [], true);
  const around = (name) => neighbourhoodOf(graph.stops.find((stop) => stop.name === name));
  expect(wholeOf(graph)).toBeUndefined();
  expect(waysOf(around('q0'))).toEqual(['front binding wide', 'q0 dead-letter failed', 'wide binding q0']);
  expect(around('q0').isCut).toBe(false);
  expect(around('wide').isCut).toBe(true);
  expect(around('wide').stops.length).toBeLessThan(names.length);
  expect(waysOf(around('wide'))).toContain('front binding wide');
});

test('lays out a cycle, parallel arrows and a loop inside its bounds', () => {
  const [box, label] = [
    { width: 150, height: 50 },
    { width: 60, height: 16 },
  ];
  const arrows = [
    [0, 1],
    [0, 1],
    [1, 2],
    [2, 0],
  ].map(([from, to]) => ({ from, to, label }));
  const placed = layOut({ boxes: [box, { ...box, loop: label }, box], arrows });
  const drawn = [...placed.arrows, placed.boxes[1].loop];
  for (const { path } of drawn) expect(path).toMatch(/^M[\d.,C ]+$/);
  expect(new Set(drawn.map(({ path }) => path)).size).toBe(5);
  for (const { x, y, width, height } of [...placed.boxes, ...drawn.map((arrow) => arrow.label)]) {
    expect(Math.min(x, y, placed.width - x - width, placed.height - y - height)).toBeGreaterThanOrEqual(0);
  }
});

test("draws a consumer group's own retries, and no dead end at its topic", async () => {
  const { topology, advisories } = await declared({
    topics: { orders: { few: { retries: 2 }, many: { retries: 18 }, none: { retries: 0 } }, unread: {} },
  });
  const { stops, ways } = graphOf(topology, advisories, true);
  const retries = ways.filter(({ kind }) => kind === 'retry');
  const minutes = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30, 60, 120, 120, 120];
  expect(Object.fromEntries(retries.map(({ from, delaysMs }) => [from.name, delaysMs]))).toEqual({
    'orders@few': [10_000, 30_000],
    'orders@many': [10_000, 30_000, ...minutes.map((each) => each * 60_000)],
  });
  expect(stops.flatMap(({ deadEnds }) => deadEnds)).toEqual([]);
});
