import { describe, expect, test } from 'vitest';
import { runsAfter, runsDue, timetableOf } from '../../src/core/recurrence/rule.ts';
import { DAY, HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { headersOf } from '../support/client.ts';
import { contentFor, listAll, outcomeOf, start } from './setup.ts';

const hourly = (more) => ({ repeat: { everyMs: HOUR }, missed: 'all', ...more });

async function running(rule) {
  const client = await start();
  await client.queue('q');
  const put = (next, body = 'tick') => client.control.putRecurrence('名', next, contentFor('q', body));
  await put(rule);
  /** The hours since the start at which the runs in the queue were due. */
  const runs = () => client.drain('q', (message) => (headersOf(message)['x-due-at'] - START) / HOUR);
  return { client, put, runs };
}

test('an interval runs on time, from its start to its end', async () => {
  const { client, runs } = await running(hourly({ start: START + 30 * MINUTE, end: START + 150 * MINUTE }));
  await client.advance(30 * MINUTE - 1);
  expect(await runs()).toEqual([]);
  await client.advance(1);
  expect(await client.drain('q', headersOf)).toEqual([
    { 'x-recurring-schedule': '名', 'x-due-at': START + 30 * MINUTE },
  ]);
  await client.advance(DAY);
  expect(await runs()).toEqual([1.5, 2.5]);
  expect(await client.control.recurrence('名')).toMatchObject({
    state: 'ended',
    lastRunAt: START + 150 * MINUTE,
    nextRuns: [],
  });
});

test.each([
  ['all', Array.from({ length: 20 }, (_, n) => n + 2)],
  ['latest', [21]],
  ['none', []],
])('after downtime, missed: %s makes up its runs once, and then keeps the pace', async (missed, expected) => {
  const { client, put, runs } = await running(hourly({ missed }));
  await client.advance(HOUR);
  expect(await runs()).toEqual([1]);
  await client.restart({ downMs: 20.5 * HOUR });
  await put(hourly({ missed }));
  await client.restart();
  expect(await runs()).toEqual(expected);
  await client.advance(30 * MINUTE);
  expect(await runs()).toEqual([22]);
});

test('a clock that is set back brings no run round again, even through a pause or a change', async () => {
  const rule = { repeat: { cron: '0 * * * *', timezone: 'UTC' }, missed: 'all' };
  const { client, put, runs } = await running(rule);
  await client.advance(2 * HOUR);
  expect(await runs()).toEqual([0, 1, 2]);
  await client.restart({ downMs: -90 * MINUTE });
  for (const paused of [true, false]) await client.control.setRecurrencePaused('名', paused);
  await put({ ...rule, repeat: { cron: '0 */1 * * *', timezone: 'UTC' } });
  await client.advance(150 * MINUTE);
  expect(await runs()).toEqual([3]);
});

test('a pause leaves its runs out and outlasts a put, and a delete ends the schedule', async () => {
  const { client, put, runs } = await running(hourly());
  await client.control.setRecurrencePaused('名', true);
  await client.advance(150 * MINUTE);
  expect(await put(hourly(), 'tock')).toMatchObject({ state: 'paused', nextRuns: [] });
  expect((await client.control.setRecurrencePaused('名', false)).nextRuns).toEqual(
    [3, 4, 5, 6, 7].map((n) => START + n * HOUR),
  );
  await client.advance(HOUR);
  expect(await client.drain('q')).toEqual(['tock']);
  await client.control.deleteRecurrence('名');
  await client.advance(DAY);
  expect([await runs(), await outcomeOf(client.control.deleteRecurrence('名'))]).toEqual([[], 'not-found']);
});

test('a run with nowhere to go is parked', async () => {
  const { client } = await running(hourly());
  await client.channel.deleteQueue('q');
  await client.advance(HOUR);
  expect(await listAll(client.control)).toMatchObject([{ reason: 'no-route', dueAt: START + HOUR }]);
});

describe('cron', () => {
  const timetable = (cron, timezone, missed = 'all') => timetableOf({ repeat: { cron, timezone }, missed }, START);
  /** One at a time, as the broker asks. */
  const runs = (cron, timezone, from, count) =>
    runsDue(
      timetable(cron, timezone),
      runsAfter(timetable(cron, timezone), Date.parse(from), 1)[0],
      2 ** 45,
      count,
    ).runs.map((run) => new Date(run).toISOString().slice(5, 16));

  test.each([
    ['midnight in a zone', '0 0 * * *', 'Asia/Shanghai', '2030-01-01T00:00Z', ['01-01T16:00', '01-02T16:00']],
    ['midnight at an offset', '0 0 * * *', '+05:30', '2030-01-01T00:00Z', ['01-01T18:30', '01-02T18:30']],
    ['a zone with a short name', '0 12 1 7 *', 'GB', '2030-01-01T00:00Z', ['07-01T11:00']],
    [
      'a skipped time, once',
      '30 2 * * *',
      'America/New_York',
      '2030-03-09T00:00Z',
      ['03-09T07:30', '03-10T07:00', '03-11T06:30'],
    ],
    [
      'a skipped midnight, once',
      '0 0 * * *',
      'America/Santiago',
      '2030-09-07T00:00Z',
      ['09-07T04:00', '09-08T04:00', '09-09T03:00'],
    ],
    ['a repeated time, once', '30 1 * * *', 'America/New_York', '2030-11-02T12:00Z', ['11-03T05:30', '11-04T06:30']],
    ['from inside the repeated hour', '30 1 * * *', 'America/New_York', '2030-11-03T06:10Z', ['11-04T06:30']],
    [
      'a step through the repeated hour',
      '*/30 * * * *',
      'America/New_York',
      '2030-11-03T05:00Z',
      ['11-03T05:30', '11-03T06:00', '11-03T06:30', '11-03T07:00'],
    ],
    ['leap days', '0 0 29 2 *', 'UTC', '2030-01-01T00:00Z', ['02-29T00:00', '02-29T00:00']],
  ])('%s', (_, cron, timezone, from, expected) => {
    expect(runs(cron, timezone, from, expected.length)).toEqual(expected);
  });

  test('the latest of a year of missed seconds is found without walking them', () => {
    const now = START + 365 * DAY + 1500;
    expect(runsDue(timetable('* * * * * *', 'Europe/Paris', 'latest'), START, now, 8)).toEqual({
      runs: [now - 500],
      next: now - 500 + SECOND,
    });
  });

  test.each([
    ['* * *', 'UTC', /not understood/],
    ['61 * * * *', 'UTC', /not understood/],
    ['2031-01-01T00:00:00', 'UTC', /five fields/],
    ['0 0 30 2 *', 'UTC', /no day that exists/],
    ['0 0 * * *', 'CST', /abbreviation/],
    ['0 0 * * *', 'Mars/Olympus', /Mars/],
  ])('%s in %s is refused', (cron, timezone, cause) => {
    expect(() => timetable(cron, timezone)).toThrow(cause);
  });
});
