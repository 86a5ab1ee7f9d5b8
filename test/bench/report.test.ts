import { expect, test } from 'vitest';
import type { Measurement } from '../../bench/measure.ts';
import { parseOptions } from '../../bench/options.ts';
import { buildReport, describeMachine, formatReport, type Report } from '../../bench/report.ts';

function broker(server: string, perSecond: number, cpuUs: number, problems: string[] = []): Measurement {
  const burst = { perSecond, serverCpuUsPerMessage: cpuUs, generatorCpuPercent: 5 };
  return { server, method: 'ttl', burst, audits: [], problems };
}

const reportOn = (...brokers: Measurement[]): Report =>
  buildReport(describeMachine(), parseOptions([]).settings, brokers);

test('a ratio is above 1 where the first broker did better, whether more or less is better', () => {
  const report = reportOn(broker('A', 30_000, 10), broker('B', 10_000, 5));

  expect(report.ratios).toEqual([{ 'Burst, messages/s': 3, 'Burst, server CPU µs/message': 0.5 }]);
  expect(formatReport(report)).toMatch(/\| Burst, messages\/s +\| +30,000 \| +10,000 \| +3× \|/);
});

test('a broker that failed gets its reason and no ratios', () => {
  const report = reportOn(broker('A', 30_000, 10), broker('B', 10_000, 5, ['1 lost of 9 in burst']));

  expect(report.ratios).toEqual([{}]);
  expect(formatReport(report)).toContain('FAILED B (ttl): 1 lost of 9 in burst');
});
