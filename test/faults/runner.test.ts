import { expect, onTestFinished, test, vi } from 'vitest';
import { describeMachine } from '../../bench/report.ts';
import { parseOptions } from '../../faults/options.ts';
import { formatReport } from '../../faults/report.ts';
import { runAll } from '../../faults/run.ts';

const sound = { faults: { kills: 1200 }, checked: 5, problems: [] };
const scenario = (name, run = async () => sound) => ({ name, run });
const ALL = ['a', 'b', 'soak'].map((name) => scenario(name));
const chosen = (...args) => parseOptions(args, ALL).scenarios.map(({ name }) => name);
const run = (scenarios, signal = new AbortController().signal) =>
  runAll({ scenarios, seed: 7, short: true }, { signal, note() {} });

test('the soak runs only when asked for, and alone', () => {
  expect([chosen(), chosen('--only', 'b'), chosen('--soak', '30m')]).toEqual([['a', 'b'], ['b'], ['soak']]);
  expect(parseOptions(['--soak', '30m', '--seed', '0'], ALL)).toMatchObject({ soakMs: 1_800_000, seed: 0 });
});

test.for([
  ['--only a,c', "no scenario 'c'. Choose from a, b."],
  ['--seed 1.5', 'whole number'],
  ['--soak 30', 'counts milliseconds'],
  ['--soak 1m --only a', 'runs alone'],
])('%s is refused', ([args, cause]) => {
  const printed = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => printed.mockRestore());
  expect(() => parseOptions(args.split(' '), ALL)).toThrow(cause);
});

test('a scenario that fails, or checks nothing, is a problem and does not stop the next', async () => {
  const results = await run([
    scenario('broken', () => Promise.reject(new Error('no disk'))),
    scenario('idle', async () => ({ ...sound, checked: 0 })),
    scenario('good'),
  ]);
  expect(results.map(({ problems }) => problems)).toEqual([['did not finish: no disk'], ['nothing was checked'], []]);
  const text = formatReport({ machine: describeMachine(), seed: 7, results });
  expect(text).toMatch(/\| good +\| +1,200 kills \| +5 \| +0 \|/);
  expect(text).toContain('In all: 2,400 kills.\n\nProblems\n- broken: did not finish: no disk');
});

test('an interruption ends the run', async () => {
  const interruption = new AbortController();
  const interrupted = async ({ signal }) => {
    interruption.abort(new Error('interrupted'));
    signal.throwIfAborted();
  };
  const results = await run([scenario('a', interrupted), scenario('b')], interruption.signal);
  expect(results).toMatchObject([{ name: 'a', problems: ['did not finish: interrupted'] }]);
});
