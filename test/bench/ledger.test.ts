import { describe, expect, test } from 'vitest';
import { faultsOf, Ledger, WHOLE_MILLISECOND_MS } from '../../bench/ledger.ts';

function ledgerOf(duesMs: number[], allowanceMs = WHOLE_MILLISECOND_MS): Ledger {
  const ledger = new Ledger({ capacity: duesMs.length + 1, allowanceMs });
  for (const dueMs of duesMs) ledger.send(dueMs);
  return ledger;
}

describe('the audit', () => {
  test.each<{ name: string; arrivals: [number: number, atMs: number][]; faults: string[] }>([
    {
      name: 'passes messages that come once, in any order',
      arrivals: [
        [1, 2000],
        [0, 2500],
      ],
      faults: [],
    },
    { name: 'finds a lost message', arrivals: [[0, 1000]], faults: ['1 lost'] },
    {
      name: 'finds an early message',
      arrivals: [
        [0, 1000],
        [1, 1500],
      ],
      faults: ['1 early'],
    },
    {
      name: 'finds a repeat',
      arrivals: [
        [0, 1000],
        [1, 2000],
        [0, 2000],
      ],
      faults: ['1 repeated'],
    },
    {
      name: 'does not let a repeat stand in for a loss',
      arrivals: [
        [0, 1000],
        [0, 2000],
      ],
      faults: ['1 lost', '1 repeated'],
    },
    {
      name: 'finds a message that was never sent',
      arrivals: [
        [0, 1000],
        [2, 2000],
      ],
      faults: ['1 lost', '1 unknown'],
    },
  ])('$name', ({ arrivals, faults }) => {
    const ledger = ledgerOf([1000, 2000]);
    for (const [number, atMs] of arrivals) ledger.arrive(number, atMs);
    expect(faultsOf(ledger.audit())).toEqual(faults);
  });

  test('excuses less than a millisecond on a delay, and counts it', () => {
    const ledger = ledgerOf([1000.75, 1000.75]);
    ledger.arrive(0, 1000);
    ledger.arrive(1, 999.75);
    expect(ledger.audit()).toMatchObject({ roundedEarly: 1, early: 1 });
  });

  test('excuses nothing where there is no allowance', () => {
    const ledger = ledgerOf([1000, 1000], 0);
    ledger.arrive(0, 999.99);
    ledger.arrive(1, 1000);
    expect(ledger.audit()).toMatchObject({ roundedEarly: 0, early: 1 });
  });

  test('compares a backlog with what the broker says is pending', () => {
    const ledger = ledgerOf([9000, 9000, 9000]);
    expect(faultsOf(ledger.audit(3))).toEqual([]);
    expect(faultsOf(ledger.audit(1))).toEqual(['2 lost']);
    expect(faultsOf(ledger.audit(4))).toEqual(['1 repeated']);
  });
});

describe('lateness', () => {
  test('is taken by rank over the messages that came', () => {
    const ledger = ledgerOf(Array.from({ length: 250 }, () => 1000));
    for (let number = 0; number < 200; number++) ledger.arrive(number, 1200 - number);
    expect(ledger.lateness()).toEqual({ p50Ms: 100, p99Ms: 198, maxMs: 200 });
  });

  test('is absent if none came', () => {
    expect(ledgerOf([1000]).lateness()).toBeUndefined();
  });
});

test('lateness can be taken over a part of the messages', () => {
  const ledger = new Ledger({ capacity: 4, allowanceMs: 0 });
  for (const lateMs of [1, 2, 30, 40]) ledger.arrive(ledger.send(1000 * lateMs), 1001 * lateMs);

  expect(ledger.lateness(0, 2)).toEqual({ p50Ms: 1, p99Ms: 2, maxMs: 2 });
  expect(ledger.lateness(2, 4)).toEqual({ p50Ms: 30, p99Ms: 40, maxMs: 40 });
});
