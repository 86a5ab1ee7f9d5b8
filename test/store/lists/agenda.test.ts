import { expect, test } from 'vitest';
import { Agenda } from '../../../src/store/lists/agenda.ts';
import { seededRandom } from '../../support/random.ts';

test('exactly the things whose time has come are due', () => {
  const random = seededRandom(7);
  const agenda = new Agenda();
  const times = new Map();
  for (let now = 0; now < 3000; now++) {
    const thing = random.below(100);
    times.set(thing, random.chance(0.2) ? Number.POSITIVE_INFINITY : now + random.below(300));
    agenda.set(thing, times.get(thing));
    expect(agenda.next).toBe(Math.min(...times.values()));
    const expected = [...times].filter(([, at]) => at <= now).map(([due]) => due);
    expect(agenda.due(now, 100).sort()).toEqual(expected.sort());
    for (const due of expected) {
      agenda.served(due);
      times.delete(due);
    }
  }
});

test('a thing that was served goes behind those that were not', () => {
  const agenda = new Agenda();
  for (const [at, thing] of ['a', 'b', 'c'].entries()) agenda.set(thing, at);
  expect(agenda.due(10, 2)).toEqual(['a', 'b']);
  agenda.served('a');
  agenda.set('a', 0);
  expect(agenda.due(10, 3)).toEqual(['b', 'c', 'a']);
});
