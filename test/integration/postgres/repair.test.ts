import { expect, test } from 'vitest';
import { repaired, run, verified } from '../../repair/commands.ts';
import { expectToCarryOn, populate, serve } from '../../store/every-record.ts';
import { newSchema } from '../../support/postgres.ts';

test('a schema with every sort of record is sound, and a repair of it carries on as it would have', async () => {
  const { url } = await newSchema();
  expect((await run('verify', url)).code).toBe(3);
  const left = await populate({ settings: { store: url } });
  expect(await verified(url)).toMatchObject({ problems: [] });
  await expectToCarryOn((await repaired(url)).place, left);
});

test('damaged and missing rows are found beside a running node, and the rest is saved', async () => {
  const { url, sql } = await newSchema();
  const { client, stop } = await serve({ settings: { store: url } });
  await client.scheduleBatch(['a', 'b', 'c', 'd'].map((body) => ({ queue: 'q', delay: '1h', body })));
  const item = (n) => `(select key from records where get_byte(key, 0) = ascii('e') order by key offset ${n} limit 1)`;
  await sql(`update contents set bytes = set_bit(bytes, 9, 1 - get_bit(bytes, 9)) where address = 1`);
  await sql(`update records set value = set_bit(value, 0, 1 - get_bit(value, 0)) where key = ${item(2)}`);
  await sql(`delete from records where key = ${item(1)}`);
  expect((await verified(url)).problems).toEqual([
    'the content at address 1 fails its checksum',
    expect.stringMatching(/^the record \w+ fails its checksum$/),
    'the scheduled list of ["/","queue","q"] should hold 4, and holds 2',
    'messages whose body is damaged or gone: 1',
    'bodies whose message is in no list: 2',
  ]);
  await stop();
  const { result, linesOf } = await repaired(url);
  expect(result).toMatchObject({ saved: 2, withoutBody: 1 });
  expect(linesOf('unplaced')).toMatchObject([{ body: 'b' }, { body: 'c' }]);
});

test('a damaged body is logged when it is listed', async () => {
  const { url, sql } = await newSchema();
  const place = { settings: { store: url } };
  const first = await serve(place);
  await first.client.scheduleBatch(['a', 'b'].map((body) => ({ queue: 'q', delay: '1h', body })));
  // A node keeps what it has written in its cache.
  await first.stop();
  await sql(`update contents set bytes = set_bit(bytes, 9, 1 - get_bit(bytes, 9)) where address = 1`);
  const { client, broker } = await serve(place);
  const bodies = [];
  for await (const { body } of client.list({})) bodies.push(body);
  expect(bodies).toEqual(['', 'b']);
  expect(broker.log.lines.filter(({ reason }) => reason === 'corrupt')).toMatchObject([
    { level: 'warn', count: 1, msg: expect.stringMatching(/^corrupt: the content at address 1 /) },
  ]);
});

test('a flipped bit in a record stops the node, which delivers nothing on its word', async () => {
  const { url, sql } = await newSchema();
  const place = { settings: { store: url } };
  const first = await serve(place);
  await first.client.schedule({ queue: 'q', key: 'k', delay: '1h', body: 'a' });
  await first.stop();
  await sql(`update records set value = set_bit(value, 0, 1 - get_bit(value, 0)) where get_byte(key, 0) = ascii('k')`);
  const { client, broker } = await serve(place);
  await expect(client.cancel({ key: 'k' })).rejects.toMatchObject({ outcomeUnknown: true });
  expect((await broker.takeFailure()).message).toMatch(/the store is corrupt: the record \w+ fails its checksum/);
});
