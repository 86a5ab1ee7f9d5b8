import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verify } from '../../src/repair/verify.ts';
import { IndexDb } from '../../src/store/level/index-db.ts';
import { wholeSpace } from '../../src/store/level/keys.ts';
import { readLogFile } from '../../src/store/level/leveldb/log-file.ts';
import { namesFrom } from '../../src/store/lists/keys.ts';
import { tarry } from '../cli/run.ts';
import { bodiesOf, expectToCarryOn, open, populate, serve } from '../store/every-record.ts';
import { content, driveLevelStore, ready } from '../store/harness.ts';
import { fileIn, filesOf, flip } from '../store/level/files.ts';
import { range } from '../support/client.ts';
import { temporaryDirectory } from '../support/process.ts';
import { repaired, run, verified } from './commands.ts';

/** A stopped store, after `fill`. */
async function storeOf(fill) {
  const data = await temporaryDirectory();
  const { client, broker, stop } = await serve({ settings: { data } });
  await client.queues.declare('q');
  await fill(client, broker);
  await stop();
  return data;
}

const later = (body) => ({ queue: 'q', key: `key-${body}`, delay: '1h', body: `body-${body}` });
const ofThree = () => storeOf((client) => client.scheduleBatch(['a', 'b', 'c'].map(later)));

async function pendingIn(place) {
  const { client, stop } = await serve(place);
  const bodies = [];
  for await (const { body } of client.list({})) bodies.push(body);
  await stop();
  return bodies;
}

/** As damage that a compaction has copied leaves it: no checksum fails. */
async function dropRecords(data, range, choose = (rows) => rows) {
  const index = await IndexDb.open(join(data, 'index'), { create: false });
  const batch = index.newBatch();
  for (const { key } of choose(await index.read(range))) batch.delete(key);
  await index.write(batch);
  await index.close();
}

test('a store with every sort of record is sound, and a repair of it carries on as it would have', async () => {
  const data = await temporaryDirectory();
  const left = await populate({ settings: { data } });
  const before = filesOf(data);
  expect(await verified(data)).toMatchObject({ sound: true, withoutBody: 0 });
  const { result, place } = await repaired(data);
  expect(result).toMatchObject({ problems: [], changesLost: false, doubtful: 0, withoutBody: 0, unplaced: 0 });
  expect(filesOf(data)).toEqual(before);
  await expectToCarryOn(place, left);
});

test('a damaged body is named, and its message is kept to be parked', async () => {
  const data = await ofThree();
  flip(fileIn(data, 'bodies', '.log'), 'body-b');
  const { code, stdout, stderr } = await run('verify', data);
  expect([code, stderr]).toEqual([1, `tarry: ${data} is corrupt: "tarry repair" saves what is readable\n`]);
  expect(stdout).toMatch(/^corrupt: bodies\/\S+ is damaged at byte \d+\ncorrupt: messages whose body .*: 1\n/);
  const { result, place, linesOf } = await repaired(data);
  expect(result).toMatchObject({ saved: 3, withoutBody: 1, changesLost: false });
  expect(linesOf('without-body')).toMatchObject([{ state: 'scheduled', vhost: '/', queue: 'q', key: 'key-b' }]);
  expect(await pendingIn(place)).toEqual(['body-a', '', 'body-c']);
});

test('a lost commit does not bring back what a later one cancelled, and its own messages can be imported', async () => {
  const data = await storeOf(async (client, broker) => {
    await client.scheduleBatch(['a', 'b'].map(later));
    await broker.restart();
  });
  const { client, stop } = await serve({ settings: { data } });
  await client.reschedule({ key: 'key-a' }, { delay: '2h' });
  await client.schedule({ queue: 'q', delay: '1h', body: 'in the lost commit' });
  await client.schedules.list();
  await client.cancel({ key: 'key-a' });
  await stop();
  const log = fileIn(data, 'index', '.log');
  flip(log, readLogFile(readFileSync(log)).lastAt - 1);
  rmSync(join(data, 'journal'));
  const fixed = await repaired(data);
  expect(fixed.result).toMatchObject({ saved: 1, doubtful: 1, unplaced: 1, changesLost: true });
  expect(await pendingIn(fixed.place)).toEqual(['body-b']);
  const { broker, stop: end } = await serve(fixed.place);
  expect(await tarry(broker, ['import', join(fixed.data, 'unplaced.jsonl'), '--delay', '3h'])).toMatchObject({
    code: 0,
  });
  await end();
  expect(await pendingIn(fixed.place)).toEqual(['body-b', 'in the lost commit']);
});

test('an entry that is lost is put back from the index of keys', async () => {
  const data = await ofThree();
  await dropRecords(data, namesFrom('e', '', undefined), (rows) => rows.filter((_, n) => n === 1));
  expect((await verified(data)).problems).toEqual([
    'the scheduled list of ["/","queue","q"] should hold 3, and holds 2',
    'the index of keys is wrong',
    'bodies whose message is in no list: 1',
  ]);
  expect(await pendingIn((await repaired(data)).place)).toEqual(['body-a', 'body-b', 'body-c']);
});

test('messages whose list has lost its name keep their due times', async () => {
  const data = await ofThree();
  await dropRecords(data, wholeSpace('l'));
  const rows = ['a', 'b', 'c'].map((name) => ({
    at: expect.stringMatching(/T01:00:00/),
    queue: 'q',
    body: `body-${name}`,
  }));
  expect((await repaired(data)).linesOf('unplaced')).toMatchObject(rows);
});

test('the messages of a lost queue are not left where nobody can see them', async () => {
  const data = await storeOf(async (client, broker) => {
    await (await broker.channel()).bindQueue('q', 'amq.fanout', '');
    await client.schedule({ queue: 'q', body: 'ready' });
  });
  const isQueue = ({ value }) => value.text(value.end - value.at).startsWith('["[\\"queue');
  await dropRecords(data, namesFrom('d', '', undefined), (rows) => rows.filter(isQueue));
  const { result, place, linesOf } = await repaired(data);
  expect(result.problems.join()).toMatch(/binding .* has lost an end.*has lost its queue/);
  expect(bodiesOf(linesOf('unplaced'))).toEqual(['ready']);
  expect(await pendingIn(place)).toEqual([]);
});

test('a group goes on although the message that locked it is lost', async () => {
  const data = await storeOf(async (client) => {
    await client.scheduleBatch(range(3).map((body) => ({ queue: 'q', group: 'g', body })));
    await client.receive('q', { max: 3, lease: '1h' });
  });
  const isLease = ({ key }) => key.readUIntBE(7, 6) === Date.parse('2030-01-01T01:00:00Z');
  await dropRecords(data, namesFrom('e', '', undefined), (rows) => rows.filter(isLease));
  const { place, linesOf } = await repaired(data);
  expect(bodiesOf(linesOf('unplaced'))).toEqual(['0']);
  expect(bodiesOf(await (await serve(place)).client.receive('q', { max: 3 }))).toEqual(['1']);
});

test.each([
  ['no CURRENT', (data) => rmSync(join(data, 'index', 'CURRENT'))],
  ['a damaged manifest', (data) => flip(fileIn(data, 'index', /MANIFEST/), 12)],
  ['no format', (data) => rmSync(join(data, 'tarry.json'))],
  [
    'a table without its index',
    (data) => truncateSync(fileIn(data, 'index', '.ldb'), readFileSync(fileIn(data, 'index', '.ldb')).length - 60),
  ],
])('with %s nothing is lost', async (_, damage) => {
  const data = await ofThree();
  await (await open({ settings: { data } })).close();
  damage(data);
  const { result } = await repaired(data);
  expect(result.problems).toHaveLength(1);
  expect(result).toMatchObject({ saved: 3, withoutBody: 0, unplaced: 0, changesLost: false });
});

test('with no index at all, the bodies are saved', async () => {
  const data = await ofThree();
  rmSync(join(data, 'index'), { recursive: true });
  expect(bodiesOf((await repaired(data)).linesOf('unplaced'))).toEqual(['body-a', 'body-b', 'body-c']);
});

test('a damaged table of a rewritten segment costs only the record of that row', async () => {
  const driver = await driveLevelStore();
  const contents = ['dead'.padEnd(40_000), 'a', 'b', 'c'].map(content);
  await driver.commit({ contents, added: contents.map((c) => ready(c, 'q')) });
  await driver.commit({ removed: [(await driver.heads('q'))[0].entry] });
  for (const _ of range(4)) await driver.store.janitor.runOnce();
  await driver.close();
  flip(fileIn(driver.path, 'bodies', '.1.log'), 4 + 12 + 3);
  expect(bodiesOf((await repaired(driver.path)).linesOf('unplaced'))).toEqual(['a', 'c']);
});

test('a crash while a dead segment is being dropped is no damage, and brings no message back', async () => {
  const data = await storeOf(async (client) => {
    await client.schedule(later('a'));
    await client.cancel({ key: 'key-a' });
  });
  // The janitor's first move.
  await dropRecords(data, wholeSpace('r'));
  expect(await verified(data)).toMatchObject({ problems: [], messages: 0 });
  expect((await repaired(data)).result).toMatchObject({ saved: 0, unplaced: 0 });
});

test.each([
  ['journal', (data) => flip(join(data, 'journal'), 100)],
  ['index', (data) => appendFileSync(fileIn(data, 'index', '.log'), 'more')],
])('a store whose %s is written while it is read is in use, whatever its lock says', async (_, write) => {
  const data = await ofThree();
  const options = { place: { shown: data }, signal: new AbortController().signal, onProgress: () => write(data) };
  await expect(verify(options)).rejects.toMatchObject({ code: 'store-in-use' });
});

test('what cannot be done is refused, and nothing is made', async () => {
  const [data, empty] = [await ofThree(), await temporaryDirectory()];
  const to = join(empty, 'new');
  const refusal = async (...args) => JSON.parse((await run(...args, '--json')).stdout).error.code;
  expect(await refusal('verify', empty)).toBe('not-found');
  expect(await refusal('verify', join(data, 'journal'))).toBe('usage');
  expect(await refusal('repair', data)).toBe('usage');
  expect(await refusal('repair', data, '--to', 'postgres://127.0.0.1/none')).toBe('usage');
  expect(await refusal('repair', data, '--to', data)).toBe('target-not-empty');
  const driver = await open({ settings: { data } });
  expect([await refusal('verify', data), await refusal('repair', data, '--to', to)]).toEqual(
    Array(2).fill('store-in-use'),
  );
  await driver.close();
  writeFileSync(join(data, 'tarry.json'), '{"format":2}');
  expect((await run('repair', data, '--to', to)).stderr).toMatch(/has format 2/);
  expect(readdirSync(empty)).toEqual([]);

  mkdirSync(join(empty, 'repairing'));
  await expect(open({ settings: { data: empty } })).rejects.toThrow(/unfinished repair/);
});
