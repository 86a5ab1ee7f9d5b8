import { expect, test } from 'vitest';
import { Confirms } from '../../src/bridges/rabbitmq/front/confirms.ts';
import { seededRandom } from '../support/random.ts';

const ack = (deliveryTag, multiple = false) => ({ name: 'basic.ack', deliveryTag, multiple });

test('a run of confirms is one frame, and none reaches over a message that is still open', () => {
  const confirms = new Confirms();
  for (const kind of ['passed', 'passed', 'diverted', 'passed', 'passed']) confirms[kind]();
  confirms.answeredUpstream(ack(4, true));
  expect(confirms.take()).toEqual([ack(2, true), ack(4), ack(5)]);
  confirms.answeredByTarry(true);
  expect(confirms.take()).toEqual([ack(3)]);
});

test.each([1, 2, 3, 4, 5])('each publish gets its own verdict once, however the two sides answer (seed %i)', (seed) => {
  const { below, chance } = seededRandom(seed);
  const confirms = new Confirms();
  const [passed, diverted, open, verdicts] = [[], [], new Set(), new Map()];
  let [tag, upstreamTag] = [0, 0];

  while (tag < 2000 || passed.length + diverted.length > 0) {
    const name = chance(0.8) ? 'basic.ack' : 'basic.nack';
    if (tag < 2000 && chance(0.6)) {
      open.add(++tag);
      const isDiverted = chance(0.4);
      confirms[isDiverted ? 'diverted' : 'passed']();
      if (isDiverted) diverted.push(tag);
      else passed.push({ tag, deliveryTag: ++upstreamTag });
    } else if (diverted.length > 0 && chance(0.6)) {
      verdicts.set(diverted.shift(), name);
      confirms.answeredByTarry(name === 'basic.ack');
    } else if (passed.length > 0) {
      const [index, multiple] = [below(passed.length), chance(0.4)];
      confirms.answeredUpstream({ name, deliveryTag: passed[index].deliveryTag, multiple });
      for (const one of multiple ? passed.splice(0, index + 1) : passed.splice(index, 1)) verdicts.set(one.tag, name);
    }
    if (passed.length + diverted.length > 0 && chance(0.7)) continue;
    for (const { name: told, deliveryTag, multiple } of confirms.take()) {
      expect(open).toContain(deliveryTag);
      for (const covered of multiple ? [...open].filter((one) => one <= deliveryTag) : [deliveryTag]) {
        expect(told, `the verdict on ${covered}`).toBe(verdicts.get(covered));
        open.delete(covered);
      }
    }
  }
  expect([...open]).toEqual([]);
});
