import { expect, test } from 'vitest';
import { buildComparison, formatComparison } from '../../bench/compare/report.ts';
import { type Measurement, newMeasurement } from '../../bench/compare/session.ts';
import type { EntrantId } from '../../bench/contenders/entrants.ts';
import { parseOptions } from '../../bench/options.ts';
import { describeMachine } from '../../bench/report.ts';

function contender(id: EntrantId, rates: number[], cpuUs = 10, problems: string[] = []): Measurement {
  const measurement = { ...newMeasurement(id), problems };
  const rest = { serverCpuUsPerMessage: cpuUs, cpuUsByPart: {}, generatorCpuPercent: 5 };
  measurement.runs.burst.push(...rates.map((perSecond) => ({ perSecond, ...rest })));
  return measurement;
}

function reportOn(contenders: Measurement[], args: string[] = []) {
  const { settings } = parseOptions(args);
  const report = buildComparison({ machine: describeMachine(), settings, contenders, skipped: [] });
  return { ...report, text: formatComparison(report) };
}

test('a figure is the median of its runs, with half their range', () => {
  const { text } = reportOn([contender('tarry', [36_000, 9000, 30_000]), contender('bullmq', [1000, 3000])]);

  expect(text).toMatch(/\| Burst, messages\/s +\| +30,000 ±45% \| +2,000 ±50% \|/);
});

test('a ratio is above 1 where the first did better, whether more or less is better', () => {
  const { ratios, text } = reportOn([contender('tarry', [30_000], 10), contender('bullmq', [10_000], 5)]);

  expect(ratios).toEqual([{ 'Burst, messages/s': 3, 'Burst, server CPU µs/message': 0.5 }]);
  expect(text).toMatch(/\| Burst, messages\/s +\| +3× \|/);
});

test('a target holds, fails or is not measured', () => {
  const { text } = reportOn([
    contender('tarry', [30_000]),
    contender('url', [10_000]),
    contender('beanstalkd', [25_000]),
  ]);

  expect(text).toMatch(/\| Burst, messages\/s +\| +plugin \| +3× \| +3× \| +yes \|/);
  expect(text).toMatch(/\| Burst, messages\/s +\| +beanstalkd \| +1.5× \| +1.2× \| +no \|/);
  expect(text).toMatch(/\| Schedule, messages\/s +\| +plugin \| +5× \| +- \| not measured \|/);
});

test('a running broker is the plugin only if it delays as the plugin does, and its login is not reported', () => {
  const args = ['--url', 'amqp://me:secret@host', '--method', 'ttl'];
  const report = reportOn([contender('tarry', [30_000]), contender('url', [10_000])], args);

  expect(report.targets.filter(({ holds }) => holds !== undefined)).toEqual([]);
  expect(report.settings.url).toBe('amqp://host');
});

test('a contender that failed gets its reason, and no ratios or verdicts', () => {
  const failed = contender('beanstalkd', [10_000], 5, ['1 lost of 9 in burst']);
  const { ratios, targets, text } = reportOn([contender('tarry', [30_000]), failed]);

  expect(ratios).toEqual([{}]);
  expect(targets.filter(({ holds }) => holds !== undefined)).toEqual([]);
  expect(text).toContain('FAILED beanstalkd: 1 lost of 9 in burst');
});
