import { appendFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, MINUTE, startBroker } from '../../support/broker.ts';
import { httpUrl, startCli, tarry } from '../run.ts';
import { clientOf, fileOf, imported, ORDER_FLAGS, pendingIn } from './support.ts';

const ORDERS = 'id,created_at,total\n007,2030-01-01 08:00:00,12.50\n8,2030-01-01 09:00:00,3.00\n';
const IN_SHANGHAI = [...ORDER_FLAGS, '--timezone', 'Asia/Shanghai'];
const keyless = (rows) => `queue,delay,body\n${Array.from({ length: rows }, (_, n) => `timeouts,1h,${n}\n`).join('')}`;

async function start(settings) {
  const broker = await startBroker(settings);
  const client = clientOf(broker);
  await client.queues.declare('timeouts');
  return { broker, client };
}

/** Has `meddle` decide about each request that carries rows of an import. `send` passes it on to the broker. */
function onBatch(meddle) {
  const real = fetch;
  let batches = 0;
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation((url, init) => {
    const send = () => real(url, init);
    return String(init?.body).includes('"import":') ? meddle(++batches, send, JSON.parse(init.body)) : send();
  });
  onTestFinished(() => spy.mockRestore());
}

async function expectEachOnce(client, rows) {
  const bodies = (await pendingIn(client)).map(({ body }) => Number(body));
  expect(bodies).toEqual(Array.from({ length: rows }, (_, n) => n));
}

test('an order is delivered 30 minutes after it was created', async () => {
  const { broker, client } = await start();
  const { code, stdout, stderr } = await tarry(broker, ['import', await fileOf(ORDERS), ...IN_SHANGHAI]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'Imported 2 rows.\n' });
  expect(stderr).toContain('Asia/Shanghai');

  await broker.advance(30 * MINUTE - 1);
  expect(await client.receive('timeouts')).toEqual([]);
  await broker.advance(1);
  const [message] = await client.receive('timeouts');
  expect([message.key, JSON.parse(message.body).id]).toEqual(['order:007', '007']);
});

test('one bad row, even the last, means that nothing is sent', async () => {
  const { broker } = await start();
  const { code, stderr } = await tarry(broker, ['import', await fileOf(`${keyless(1500)}timeouts,soon,x`)]);
  expect(code).toBe(2);
  expect(stderr).toContain('line 1502, column delay');
  expect(await broker.counts()).toMatchObject({ scheduled: 0 });
});

test('a rerun moves, revives and doubles nothing, also after a restart', async () => {
  const { broker, client } = await start();
  const path = await fileOf('queue,key,delay,body\ntimeouts,,1m,a\ntimeouts,b,1m,b\ntimeouts,c,1h,c\ntimeouts,d,1h,d');
  await imported(broker, path);
  await client.cancel({ key: 'c' });
  await broker.advance(MINUTE);
  const before = await pendingIn(client);
  await broker.restart();

  const { code, stdout } = await tarry(broker, ['import', path]);

  expect(code).toBe(0);
  expect(stdout).toMatch(/all 4 rows were imported before.*--again/s);
  expect(await pendingIn(clientOf(broker))).toEqual(before);
  expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 2 });
});

test('a copy saved by a spreadsheet, or read in another zone or mode, is the same import', async () => {
  const { broker } = await start();
  const path = await fileOf(ORDERS);
  const { id } = await imported(broker, path, ...IN_SHANGHAI);
  const resaved = '\ufeffOrders;;\r\nTotal;ID;Created At\r\n12,5;007;2030/1/1 8:00\r\n3;8;2030/1/1 9:00\r\n;;\r\n';

  for (const args of [
    [await fileOf(resaved), ...IN_SHANGHAI],
    [path, ...ORDER_FLAGS, '--timezone', 'America/New_York'],
    [path, ...IN_SHANGHAI, '--mode', 'keep'],
  ]) {
    expect(await imported(broker, ...args)).toMatchObject({ id, imported: 0, doneBefore: 2 });
  }
});

test('an import keeps its id from one version to the next', async () => {
  const { broker } = await start();
  const { id } = await imported(broker, await fileOf(keyless(1)));
  const understood = '["/",null,"0",{"queue":"timeouts","delay":3600000}]';
  expect(id).toBe(Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.from(understood))).toString('hex'));
});

test('another vhost, or a grown file, is another import', async () => {
  const { broker, client } = await start({ vhosts: ['/', 'shop'] });
  await imported(broker, await fileOf(ORDERS), ...IN_SHANGHAI);
  await client.reschedule({ key: 'order:8' }, { delay: 5 * HOUR });
  const grown = await fileOf(`${ORDERS}9,2030-01-01 10:00:00,1`);

  expect(await imported(broker, grown, ...IN_SHANGHAI, '--mode', 'keep')).toMatchObject({ scheduled: 1, kept: 2 });
  expect(await client.get({ key: 'order:8' })).toMatchObject({ dueAt: '2030-01-01T05:00:00.000Z' });
  expect(await imported(broker, grown, ...IN_SHANGHAI, '--vhost', 'shop')).toMatchObject({ scheduled: 3 });
  expect(await client.withVhost('shop').count()).toBe(3);
});

test('a vhost that is made again has forgotten its rows, and the others have not', async () => {
  const { broker, client } = await start({ vhosts: ['/', 'kept'] });
  const rows = ['shop', '/', 'shop', 'kept', '/', 'shop'].map((vhost, n) => `${vhost},timeouts,1h,${n}\n`);
  const path = await fileOf(`vhost,queue,delay,body\n${rows.join('')}`);
  await client.admin.vhosts.put('shop');
  expect(await imported(broker, path)).toMatchObject({ imported: 6 });
  await client.admin.vhosts.delete('shop');
  await client.admin.vhosts.put('shop');
  expect(await imported(broker, path)).toMatchObject({ imported: 3, doneBefore: 3 });
  expect(await imported(broker, path)).toMatchObject({ imported: 0, doneBefore: 6 });
  const bodiesIn = async (vhost) => (await pendingIn(client.withVhost(vhost))).map(({ body }) => body).join('');
  expect(await Promise.all(['shop', '/', 'kept'].map(bodiesIn))).toEqual(['025', '14', '3']);
});

test('each --again imports once more', async () => {
  const { broker, client } = await start();
  const path = await fileOf(keyless(2));
  await imported(broker, path);
  for (let round = 2; round <= 7; round++) {
    await imported(broker, path, '--again');
    expect(await client.count()).toBe(2 * round);
  }
  expect(await imported(broker, path)).toMatchObject({ imported: 0 });
});

test.each([[[]], [['--again']]])('after an interruption, the same command %j finishes the work', async (flags) => {
  const { broker, client } = await start();
  const path = await fileOf(keyless(2500));
  // The broker stores the second batch, and the command never hears of it.
  onBatch(async (number, send) => {
    const response = await send();
    if (number === 2) run.interrupt();
    return number === 2 ? send() : response;
  });
  const run = startCli(['import', path, ...flags, '--url', httpUrl(broker)]);
  expect(await run.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('1,000 of 2,500 rows') });
  await broker.advance(MINUTE);

  expect(await imported(broker, path, ...flags)).toMatchObject({ imported: 500, doneBefore: 2000 });
  await expectEachOnce(client, 2500);
});

test('a lost answer doubles nothing', async () => {
  const { broker, client } = await start();
  onBatch(async (number, send) => {
    const response = await send();
    if (number === 1) throw new TypeError('fetch failed');
    return response;
  });
  expect(await imported(broker, await fileOf(keyless(1200)))).toMatchObject({ imported: 1200 });
  await expectEachOnce(client, 1200);
});

test('runs at the same time share the rows', async () => {
  const { broker, client } = await start();
  const path = await fileOf(keyless(3200));
  const runs = await Promise.all([1, 2, 3].map(() => imported(broker, path)));
  expect(runs.reduce((sum, run) => sum + run.imported, 0)).toBe(3200);
  await expectEachOnce(client, 3200);
});

test('batches are bounded in bytes', async () => {
  const { broker } = await start();
  const sizes = [];
  onBatch((_number, send, { messages }) => sizes.push(messages.length) && send());
  const rows = [400_000, 400_000, 1_200_000, 1].map((bytes) => `timeouts,1h,${'x'.repeat(bytes)}\n`);
  await imported(broker, await fileOf(`queue,delay,body\n${rows.join('')}`));
  expect(sizes).toEqual([2, 1, 1]);
});

test('a file that changes after the check stops the import', async () => {
  const { broker, client } = await start();
  const path = await fileOf(keyless(2500));
  onBatch((_number, send) => {
    appendFileSync(path, 'timeouts,1h,late\n');
    return send();
  });
  const { code, stderr } = await tarry(broker, ['import', path]);
  expect(code).toBe(2);
  expect(stderr).toContain('changed while it was being read');
  await expectEachOnce(client, 1000);
});

test.each([
  ['{"exchange":"nowhere","delay":1}', 3, /line 1101: .*nowhere/],
  ['{"queue":"timeouts","level":19}', 2, /line 1101: .*level/],
  ['{"queue":"absent","delay":1,"mandatory":true}', 1, /line 1101: .*no queue/],
  ['{"queue":"timeouts","delay":1,"userId":"root"}', 5, /line 1101: .*userId/],
  ['{"queue":"timeouts","delay":1,"vhost":"absent"}', 3, /absent/],
])('%s stops the import before its first batch', async (last, exitCode, cause) => {
  const { broker } = await start();
  const input = '{"queue":"timeouts","delay":"1h"}\n'.repeat(1100) + last;
  const { code, stderr } = await tarry(broker, ['import', '-'], { input });
  expect(stderr).toMatch(cause);
  expect(code).toBe(exitCode);
  expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
});

test('a missing queue or binding gets a warning', async () => {
  const { broker } = await start();
  const run = (input) => tarry(broker, ['import', '-', '--delay', '1h'], { input });
  expect(await run('queue,body\ntimeuots,a')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('warning: there is no queue "timeuots"'),
  });
  expect((await run('exchange,body\namq.topic,a')).stderr).toContain('warning: 1 row had no route');
  expect(await broker.counts()).toEqual({ scheduled: 2, ready: 0, leased: 0, parked: 0 });
});
