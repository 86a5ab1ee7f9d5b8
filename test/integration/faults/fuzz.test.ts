import { join } from 'node:path';
import { expect, test } from 'vitest';
import { supervise } from '../../../faults/fuzz/supervisor.ts';
import { contextOf } from '../../../faults/scenario.ts';
import { fuzzParsers } from '../../../faults/scenarios/fuzz.ts';
import { ROOT } from '../../project/tree.ts';

/** Node 20 runs no TypeScript by itself, and compiling all of faults/ would take longer than the fuzzing. */
function fromSource(file, then = '') {
  const load = `await (await import('vite')).runnerImport(${JSON.stringify(join(ROOT, 'faults/fuzz', file))})`;
  return ['--input-type=module', '-e', `const { module } = ${load}; ${then}`];
}

test('no parser crashes, hangs or swells', async ({ signal }) => {
  const { problems, checked } = await fuzzParsers(contextOf({ signal }), fromSource('main.ts'));
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThanOrEqual(25_000);
});

test.for([
  ['crashes', 'null.field', /input \d+: TypeError/],
  ['hangs', 'for (;;);', /from input 0: the worker ended: it hung/, 700],
  ['believes a length', 'Buffer.allocUnsafe(2 ** 31)', /input \d+: RangeError/],
])('one that %s is caught', async ([, fault, problem, silenceMsMax], { signal }) => {
  const read = `(input) => { if (input.length < 4) { ${fault} } }`;
  const target = `{ name: 'planted', samples: [Buffer.from('sound')], refusals: [], read: ${read} }`;
  const worker = fromSource('worker.ts', `await module.work([${target}], JSON.parse(process.argv[1]))`);
  const { problems } = await supervise({ worker, seed: 1, inputs: 100, signal, silenceMsMax });
  expect(problems).toEqual([expect.stringMatching(problem)]);
});
