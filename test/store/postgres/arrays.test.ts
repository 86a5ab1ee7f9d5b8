import { expect, test } from 'vitest';
import { keys } from '../../../src/store/lists/keys.ts';
import { elementsOf, KeyRuns, runsOf } from '../../../src/store/postgres/arrays.ts';

const from = (first, count) => Array.from({ length: count }, (_, n) => first + n);
const hex = (place) => keys.item(...place).toString('hex');
const inHex = (array) => Array.from(elementsOf(array.finish()), ({ bytes, at, end }) => bytes.toString('hex', at, end));

test('a run of keys ends at a gap, at another rank or list, and where the low bytes wrap', () => {
  const groups = [
    from(1, 8).map((seq) => [1, 5, seq]),
    from(10, 9).map((seq) => [1, 5, seq]),
    from(19, 8).map((seq) => [1, 6, seq]),
    from(27, 8).map((seq) => [2, 6, seq]),
    from(2 ** 32 - 8, 8).map((seq) => [2, 6, seq]),
    from(2 ** 32, 8).map((seq) => [2, 6, seq]),
  ];
  const short = from(50, 7).map((seq) => [3, 0, seq]);
  const runs = new KeyRuns();
  for (const place of [...groups.flat(), ...short]) runs.add(keys.item(...place));
  runs.close();
  expect(inHex(runs.firsts)).toEqual(groups.map((group) => hex(group[0])));
  expect(inHex(runs.lasts)).toEqual(groups.map((group) => hex(group.at(-1))));
  expect(inHex(runs.singles)).toEqual(short.map(hex));
});

test('a run of addresses ends at a gap, and where the value changes', () => {
  const addresses = [...from(95, 20), ...from(116, 3), 7].reverse();
  expect(runsOf(addresses, (address) => address < 105)).toEqual({
    singles: [7, 116, 117, 118],
    firsts: [95, 105],
    lasts: [104, 114],
  });
});
