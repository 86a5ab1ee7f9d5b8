import { expect, it } from 'vitest';
import { HOUR, MINUTE } from '../support/broker.ts';
import { httpUrl } from './run.ts';
import { openShell } from './shell.ts';
import { fileOf, messagesOf, pendingIn } from './transfer/support.ts';

it("manages a topic, and shows each consumer group's backlog", async () => {
  const { broker, run, ok, json } = await openShell();
  expect(await ok('topics set t --type delayed --retention 1d')).toBe('Created topic t.\n');
  await ok('groups set t billing --tag "paid || refunded" --tag void --retries 0');
  expect(await run('send --topic t x')).toMatchObject({ code: 2, stderr: expect.stringContaining('only delayed') });
  expect(await ok('send --topic t --tag paid --delay 1m x')).toContain('Scheduled for topic t, tag paid.');
  await broker.advance(MINUTE);

  expect(await ok('topics')).toMatch(/^t +delayed +1d +0 +0 +0 +1 +1 +1$/m);
  expect(await ok('topics show t')).toMatch(/^t +billing +1 +1 +0 +0 +0 +0 +paid \|\| refunded \|\| void$/m);
  expect(await ok('receive --topic t --consumer-group late --wait 20s')).toMatch(/Topic +t\nTag +paid\n/);
  await ok('groups set t billing --tag *');
  expect(await json('groups')).toMatchObject({
    groups: [
      { tags: [], retries: 0, backlog: 1 },
      { name: 'late', backlog: 0 },
    ],
  });
  expect(await ok('groups show t billing')).toContain('in queue t@billing@dead');

  await ok('groups delete t late');
  expect(await run('groups delete t billing')).toMatchObject({ code: 6 });
  await ok('send --topic t --delay 1h x');
  expect(await run('topics delete t')).toMatchObject({ code: 6 });
  expect((await run('topics delete t --yes')).stderr).toContain('tarry cancel --topic t');
  expect(await ok('cancel --topic t --yes')).toBe('1 message cancelled.\n');
  expect(await run('topics show t')).toMatchObject({ code: 3 });
});

it('ends transactions, and says that a replay would commit one', async () => {
  const { broker, run, ok, json } = await openShell();
  const { id } = await json('send --queue orders --hold --producer-group shop yes');
  await ok('send --queue orders --hold --key no no');
  await ok('send --queue orders --hold --checks-max 0 --key silent silent');
  expect(await ok('rollback no')).toBe('Rolled back no. It will never be delivered.\n');
  await broker.advance(6000);
  expect(await ok('check-backs --producer-group shop')).toMatch(/Check-backs +1 of 15/);
  expect((await run(`replay ${id}`)).stderr).toContain(`tarry commit ${id}`);
  expect(await ok(`commit ${id}`)).toContain(`Committed ${id}.`);
  expect(await ok(`commit ${id}`)).toContain('committed already');
  expect(await run(`rollback ${id}`)).toMatchObject({ code: 1 });
  expect(await run('commit no')).toMatchObject({ code: 3 });
  expect((await run('replay --all')).stderr).toContain('and so commit 1 unresolved transaction');
  expect(await json('receive orders --max 9 --wait 20s')).toMatchObject({ messages: [{ body: 'yes' }] });
});

it.each(['jsonl', 'csv'])('carries topics and held messages through an export as %s', async (format) => {
  const [from, to] = [await openShell(), await openShell()];
  await from.client.scheduleBatch([
    { topic: 't', tag: 'paid', delay: HOUR, body: 'later' },
    { topic: 't', key: 'k', body: 'held', hold: { producerGroup: 'shop', checksMax: 3 } },
  ]);
  const text = await from.ok(`export --format ${format}`);
  const path = await fileOf(text, `export.${format}`);
  await to.ok(`import ${path}`);
  expect(await to.ok(`export --format ${format}`)).toBe(text);

  await to.ok(`import ${path} --ignore restore --vhost /`);
  const held = (await pendingIn(to.client)).filter(({ body }) => body === 'held');
  expect(held).toMatchObject([{ state: 'held', topic: 't', hold: { producerGroup: 'shop', checksMax: 3 } }]);
});

it("takes a table's topic for its destination only if no flag gives one", async () => {
  const table = 'topic,tag,delay\nnews,sport,1h\n';
  expect(await messagesOf(table)).toMatchObject([{ topic: 'news', tag: 'sport' }]);
  const [own] = await messagesOf(table, '--queue', 'q');
  expect([own.queue, own.topic, own.tag, JSON.parse(own.body).topic]).toEqual(['q', undefined, undefined, 'news']);
});

it('makes, lists and deletes access keys, and shows a secret only if it made it up', async () => {
  const { run, ok, json, broker } = await openShell({ vhosts: ['/', 'shop'] });
  await broker.addUser('ann', { '/': '.*', shop: '.*' });
  const made = await json('access-keys create ann --vhost shop');
  expect(made).toMatchObject({ user: 'ann', vhost: 'shop', secret: expect.any(String) });
  const env = { TARRY_URL: httpUrl(broker), SECRET: 'a-secret-that-programs-have' };
  expect(await ok('access-keys create ann --id OLDKEY123 --secret-env SECRET', { env })).toMatch(/^Id +OLDKEY123\n$/);

  expect(await ok('access-keys --json')).not.toContain('secret');
  expect(await json('access-keys --vhost shop')).toMatchObject({ accessKeys: [{ id: made.id }] });
  await ok('access-keys delete OLDKEY123');
  expect(await run('access-keys delete OLDKEY123')).toMatchObject({ code: 3 });
});
