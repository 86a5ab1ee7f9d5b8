import pg from 'pg';
import { describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { Postgres } from '../../../bench/servers/postgres.ts';
import { POLL_MS } from '../../../src/bridges/outbox/reader.ts';
import { HOLD_MS_MAX } from '../../../src/core/engine/release-holds.ts';
import { startServer } from '../../../src/server.ts';
import { statusesOf } from '../../bridges/support.ts';
import { HOUR, MINUTE, START, startBroker } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import { giveUp } from './give-up.ts';

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
const SOON = `'${new Date(START + MINUTE).toISOString()}'`;
const logged = (broker, pattern) => broker.log.lines.filter(({ msg }) => pattern.test(msg));
const controlOf = (broker, vhost = '/') => broker.session(vhost).control;
const bodyAt = async (broker, key, vhost) => String((await controlOf(broker, vhost).inspect({ key })).content.body);
const emptied = ({ sql }) =>
  until(async () => expect(await sql('select count(*)::int as rows from outbox')).toEqual([{ rows: 0 }]));

/** Another connection of the application. */
async function connect({ schema }) {
  const client = new pg.Client({ connectionString: inject('postgres'), options: `-c search_path=${schema}` });
  await client.connect();
  onTestFinished(() => client.end());
  return async (text, values) => (await client.query(text, values)).rows;
}

async function start(settings = {}) {
  const outbox = await newSchema();
  const broker = await startBroker({ outbox: outbox.url, ...settings });
  await (await broker.channel()).assertQueue('q');
  const taken = () => emptied(outbox).then(() => broker.counts());
  return { outbox, sql: outbox.sql, broker, taken };
}

/** Runs `action` before each row of the outbox is changed that way, until the result is called. */
async function intercept({ sql, schema }, change, action) {
  await sql(`create function fault() returns trigger language plpgsql as $$ begin ${action}; return coalesce(new, old); end $$;
    create trigger fault before ${change} on outbox for each row execute function ${schema}.fault()`);
  return () => sql('drop function fault cascade');
}

describe.each([
  ['the embedded store', false],
  ['two nodes on PostgreSQL', true],
])('with %s', (_name, cluster) => {
  it('schedules and cancels with a commit, and not with a rollback', async () => {
    const { sql, broker, taken } = await start({ cluster });
    await sql(`begin; select schedule('q', 'rolled back', at => ${SOON}); rollback`);
    await sql(`begin; savepoint s; select schedule('q', 'undone', at => ${SOON}); rollback to s;
      select schedule(queue => 'q', bytes => '\\x00ff', at => ${SOON}, key => 'order:42', message_group => 'g',
        headers => '{"n": 1, "none": null}', properties => '{"contentType": "a/b"}');
      select schedule('q', 'second', at => ${SOON}, key => 'order:42', mode => 'keep');
      select schedule('q', 'paid', at => ${SOON}, key => 'order:43'); commit`);
    expect(await taken()).toMatchObject({ scheduled: 2, ready: 0 });
    await sql(`begin; select cancel('order:42'); rollback; select cancel('order:43'), cancel('never known')`);
    expect(await taken()).toMatchObject({ scheduled: 1, ready: 0 });

    await broker.advance(MINUTE - 1);
    expect(await broker.counts()).toMatchObject({ ready: 0 });
    await broker.advance(1);
    const { content, properties } = await (await broker.channel()).get('q');
    expect(content).toEqual(Buffer.from([0, 255]));
    expect(properties).toMatchObject({
      contentType: 'a/b',
      headers: { n: 1, none: null, 'x-released-key': 'order:42', 'x-message-group': 'g' },
    });
  });

  it('takes each row once and in order while several connections write', async () => {
    const { outbox, sql, broker, taken } = await start({ cluster });
    await Promise.all(
      range(3).map(async (writer) => {
        const own = await connect(outbox);
        for (const round of range(20)) {
          await own(
            `select schedule('q', 'plain', at => ${SOON}), schedule('q', $1 || ' ' || n, at => ${SOON}, key => $2)
             from generate_series(1, 30) n`,
            [round, writer],
          );
        }
      }),
    );
    expect(await taken()).toMatchObject({ scheduled: 3 * 20 * 30 + 3 });
    for (const writer of range(3)) expect(await bodyAt(broker, writer)).toBe('19 30');
    expect(await sql('select from outbox_keys union all select from outbox_unusable')).toEqual([]);
  });

  it('takes a row that commits after later ones, and makes a second user of its key wait', async () => {
    const { outbox, sql, broker, taken } = await start({ cluster });
    const [slow, second] = [await connect(outbox), await connect(outbox)];
    await slow(`begin; select schedule('q', 'late', at => ${SOON}), schedule('q', 'first', at => ${SOON}, key => 'k')`);
    await sql(`select schedule('q', 'early', at => ${SOON}) from generate_series(1, 1500)`);
    expect(await taken()).toMatchObject({ scheduled: 1500 });

    const [{ pid }] = await second('select pg_backend_pid() as pid');
    const replaced = second(`select schedule('q', 'second', at => ${SOON}, key => 'k')`);
    await until(async () => expect(await sql('select unnest(pg_blocking_pids($1))', [pid])).toHaveLength(1));
    await slow('commit');
    await replaced;
    expect(await taken()).toMatchObject({ scheduled: 1502 });
    expect(await bodyAt(broker, 'k')).toBe('second');
  });

  it('keeps what it cannot use, with the reason, until it is retried', async () => {
    const { sql, broker, taken } = await start({ cluster });
    await sql(`select schedule(exchange => 'orders', at => ${SOON}), schedule('q', vhost => 'nowhere'),
      schedule('q', headers => '{"x-delay": 5}'), schedule('q', properties => '{"priority": "high"}'),
      schedule('absent', mandatory => true), schedule('q', vhost => '!'), schedule('q', 'good', at => ${SOON})`);
    expect(await taken()).toMatchObject({ scheduled: 1, ready: 0 });
    const kept = await sql('select id, reason from outbox_unusable order by id');
    const reasons = [/orders/, /vhost not found/, /x-delay/, /^priority/, /no queue/, /vhost not found/];
    expect(kept.map(({ reason }) => reason)).toEqual(reasons.map((reason) => expect.stringMatching(reason)));

    await (await broker.channel()).assertExchange('orders', 'fanout');
    await sql('select replay($1)', [kept[0].id]);
    expect(await taken()).toMatchObject({ scheduled: 2 });
    await expect(sql('select replay($1)', [kept[0].id])).rejects.toThrow(/no row with the id/);
  });

  it('applies the cancels that waited through downtime before it releases', async () => {
    const { sql, broker, taken } = await start({ cluster });
    await sql(`select schedule('q', n::text, at => ${SOON}, key => n::text) from generate_series(1, 3) n`);
    await taken();
    await Promise.all([broker.server.close(), broker.peer?.close()]);
    await sql(`select cancel('other ' || n) from generate_series(1, 2500) n; select cancel('1'), cancel('3');
      select schedule('q', 'overdue', at => ${SOON}, key => '4'), cancel('4')`);
    await broker.restart({ downMs: HOUR });
    await until(async () => expect(await broker.counts()).toMatchObject({ scheduled: 0 }));
    expect(await taken()).toMatchObject({ ready: 1 });
    expect(String((await (await broker.channel()).get('q')).content)).toBe('2');
  });

  it('neither loses nor doubles a row when it is killed between its commit and the delete', async () => {
    const outbox = await newSchema();
    // With PostgreSQL, the outbox shares the store's schema.
    const options = cluster ? { store: outbox.url, args: ['--outbox', 'store'] } : { args: ['--outbox', outbox.url] };
    const scheduledAt = async ({ httpPort }) => {
      const headers = { authorization: `Basic ${btoa('guest:guest')}` };
      return (await (await fetch(`http://127.0.0.1:${httpPort}/v1/stats`, { headers })).json()).scheduled;
    };
    const first = await startTarry(options);
    const mend = await intercept(outbox, 'delete', `raise 'not now'`);
    await outbox.sql(
      `select schedule('q', delay => '1h') from generate_series(1, 10); select schedule(exchange => 'absent')`,
    );
    await until(() => expect(first.logs.some(({ msg }) => msg?.includes('not now'))).toBe(true));
    expect(await scheduledAt(first)).toBe(10);
    await first.kill();
    await mend();
    expect(await outbox.sql('select from outbox')).toHaveLength(11);
    await outbox.sql(`select schedule('q', delay => '1h')`);

    const next = await startTarry({ ...options, data: first.data });
    await emptied(outbox);
    expect(await scheduledAt(next)).toBe(11);
    expect(await outbox.sql('select reason from outbox_unusable')).toEqual([
      { reason: expect.stringContaining('absent') },
    ]);
  });
});

describe('the functions', () => {
  it('raise obvious mistakes in the caller', async () => {
    const { sql } = await start();
    for (const [call, message] of [
      [`schedule(body => 'x')`, /give a queue/],
      [`schedule('q', exchange => 'e')`, /not both/],
      [`schedule('q', routing_key => 'k')`, /routing_key is for/],
      [`schedule('')`, /empty/],
      [`schedule(repeat('店', 86))`, /255 bytes/],
      [`schedule('q', 'x', bytes => 'x')`, /body or bytes/],
      [`schedule('q', delay => '1s', at => now())`, /delay or at, not both/],
      [`schedule('q', delay => '-1s')`, /negative/],
      [`schedule('q', delay => '11 years')`, /10 years/],
      [`schedule('q', at => '-infinity')`, /finite/],
      [`schedule('q', key => 'k')`, /needs delay or at/],
      [`schedule('q', delay => '1s', key => '')`, /key must be/],
      [`schedule('q', delay => '1s', key => 'k', mode => 'merge')`, /replace or keep/],
      [`schedule('q', mode => 'keep')`, /needs a key/],
      [`schedule('q', headers => '[]')`, /JSON object/],
      [`schedule('q', properties => '{"userId": "root"}')`, /may have only/],
      [`schedule('q', repeat('x', 16777217))`, /16 MiB/],
      [`cancel(null)`, /give the key/],
      [`cancel('k', null)`, /vhost must be/],
    ]) {
      await expect(sql(`select ${call}`), call).rejects.toMatchObject({
        code: '22023',
        message: expect.stringMatching(message),
      });
    }
  });

  it('need only the documented grant', async () => {
    const { outbox, sql, taken } = await start();
    const role = `${outbox.schema}_app`;
    const app = await connect(outbox);
    await sql(`create role ${role}; grant usage on schema ${outbox.schema} to ${role}`);
    onTestFinished(() => sql(`drop owned by ${role}; drop role ${role}`));
    await app(`set role ${role}`);
    await expect(app(`select cancel('k')`)).rejects.toThrow(/permission denied/);
    await sql(`grant execute on function schedule, cancel to ${role}`);
    await app(`begin isolation level serializable; select schedule('q', at => ${SOON}, key => 'a'),
      schedule('q', at => ${SOON}, key => 'b'), cancel('a'); commit`);
    expect(await taken()).toMatchObject({ scheduled: 1 });
    await expect(app('select from outbox')).rejects.toThrow(/permission denied/);
  });

  it('count a delay from the call, however late the row is read', async () => {
    const { sql, broker, taken } = await start();
    const ms = (time) => `ceil(extract(epoch from ${time}) * 1000)::float8`;
    await sql('begin');
    const [{ before }] = await sql(`select ${ms(`clock_timestamp() + '3650 days'`)} as before`);
    const [{ due }] = await sql(`select ${ms(`schedule('q', delay => '3650 days', key => 'k')`)} as due`);
    await broker.advance(HOUR);
    await sql('commit');
    await taken();
    expect(due).toBeGreaterThanOrEqual(before);
    expect((await controlOf(broker).inspect({ key: 'k' })).dueAt).toBe(due);
  });

  it("take more keys in one transaction than PostgreSQL's lock table holds", async () => {
    const { sql } = await start();
    await sql('begin');
    expect(await sql(`select count(cancel(n::text))::int from generate_series(1, 30000) n`)).toEqual([
      { count: 30_000 },
    ]);
    await sql('rollback');
  });
});

describe('the reader', () => {
  it('finds by its poll what came with no notification', async () => {
    const { sql, broker, taken } = await start();
    await sql(`set tarry.notify = off; select schedule('q', at => ${SOON})`);
    broker.networkClock.advance(POLL_MS);
    expect(await taken()).toMatchObject({ scheduled: 1 });
  });

  it('follows vhosts that are made and deleted at run time', async () => {
    const { sql, broker, taken } = await start();
    await broker.directory.putVhost('late');
    await sql(`select schedule('q', 'in time', at => ${SOON}, key => 'k', vhost => 'late')`);
    await taken();
    expect(await bodyAt(broker, 'k', 'late')).toBe('in time');
    await broker.directory.deleteVhost('late');
    await sql(`select schedule('q', 'too late', at => ${SOON}, vhost => 'late')`);
    expect(await taken()).toMatchObject({ scheduled: 0 });
    expect(await sql('select reason from outbox_unusable')).toEqual([
      { reason: expect.stringMatching(/vhost not found/) },
    ]);
  });

  it('serves vhosts in different stores', async () => {
    const vhostStores = new Map([['shop', (await newSchema()).url]]);
    const { sql, broker, taken } = await start({ vhosts: ['/', 'test'], vhostStores });
    await sql(`select schedule('q', v, at => ${SOON}, key => 'k', vhost => v) from unnest('{/,shop,test}'::text[]) v`);
    await taken();
    for (const vhost of ['/', 'shop', 'test']) expect(await bodyAt(broker, 'k', vhost)).toBe(vhost);
  });

  it('cuts a batch by its bytes', async () => {
    const { sql, taken } = await start();
    await sql(`select schedule('q', repeat('x', 5 << 20), at => ${SOON}) from generate_series(1, 3)`);
    expect(await taken()).toMatchObject({ scheduled: 3 });
    expect(await sql('select number::int from outbox_batches')).toEqual([{ number: 2 }]);
  });

  it('waits while the gate is shut', async () => {
    const { sql, broker, taken } = await start();
    const { gate } = broker.session();
    const wait = vi.spyOn(gate, 'wait');
    gate.setPressure('disk-low');
    await sql(`select schedule('q', at => ${SOON})`);
    await until(() => expect(wait).toHaveBeenCalled());
    expect(await broker.counts()).toMatchObject({ scheduled: 0 });
    gate.setPressure(undefined);
    expect(await taken()).toMatchObject({ scheduled: 1 });
  });

  it('makes an outbox again that was dropped, and takes its first batches', async () => {
    const { outbox, sql, broker, taken } = await start();
    await sql(`select schedule('q', at => ${SOON})`);
    await taken();
    await until(() => sql(`drop schema ${outbox.schema} cascade`));
    broker.networkClock.advance(POLL_MS);
    await until(() => sql(`select schedule('q', at => ${SOON})`));
    expect(await taken()).toMatchObject({ scheduled: 2 });
    expect(logged(broker, /back in time/)).toEqual([]);
  });

  it('skips nothing when the outbox has gone back in time', async () => {
    const { sql, broker, taken } = await start();
    for (const count of [1, 2, 3]) {
      if (count === 3) await sql('update outbox_batches set number = 0');
      await sql(`select schedule('q', at => ${SOON})`);
      expect(await taken()).toMatchObject({ scheduled: count });
    }
    expect(logged(broker, /back in time/)).toHaveLength(1);
  });

  it('makes the outbox once when nodes start together, and refuses a newer one', async () => {
    const { url, sql } = await newSchema();
    const [broker, other] = await Promise.all([startBroker({ outbox: url }), startBroker({ outbox: url })]);
    expect([broker, other].flatMap((node) => logged(node, /has failed/))).toEqual([]);
    await sql('insert into outbox_migrations values (99)');
    await broker.server.close();
    await expect(startServer(broker.config, { log: broker.log })).rejects.toThrow(/outbox.*version 99.*upgrade Tarry/);
  });

  it('serves while the outbox is away, holds releases for a bounded time, and goes on afterwards', async () => {
    const postgres = await Postgres.start();
    onTestFinished(() => postgres.remove());
    await postgres.stop();
    const broker = await startBroker({ outbox: postgres.url.replace('@', ':hunter2@') });
    const channel = await broker.channel();
    await channel.assertQueue('q');
    channel.sendToQueue('q', Buffer.from('at once'));
    channel.sendToQueue('q', Buffer.from('later'), { headers: { 'x-deliver-in': 1 } });
    await channel.waitForConfirms();
    await broker.advance(1);
    expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 1 });
    broker.networkClock.advance(HOLD_MS_MAX);
    expect(await broker.counts()).toMatchObject({ scheduled: 0, ready: 2 });
    expect(logged(broker, /the source has failed|cancels may be waiting/)).toHaveLength(2);

    const statuses = () => statusesOf(broker.server);
    expect(await statuses()).toMatchObject([{ kind: 'outbox', name: 'tarry.outbox', vhost: '/', state: 'failing' }]);

    await postgres.resume();
    await until(() => postgres.query(`select tarry.schedule('q'), tarry.cancel('none')`));
    await until(async () => expect(await broker.counts()).toMatchObject({ ready: 3 }));
    await until(async () => expect(await statuses()).toMatchObject([{ state: 'running', counts: { messages: 1 } }]));
    expect(JSON.stringify([broker.log.lines, await statuses()])).not.toContain('hunter2');
  });

  it('applies waiting cancels first when it joins again after it was given up', async () => {
    const store = await newSchema();
    const { outbox, sql, broker, taken } = await start({ store: store.url });
    await sql(`select schedule('q', at => ${SOON}, key => n::text) from generate_series(1, 2) n`);
    await taken();
    const blocker = await connect(outbox);
    await blocker('begin; lock outbox_batches');
    await sql(`select cancel('1')`);
    await giveUp(broker, store);
    await broker.advance(HOUR);
    expect(await broker.counts()).toMatchObject({ scheduled: 2 });
    await blocker('commit');
    await until(async () => expect(await broker.counts()).toMatchObject({ scheduled: 0, ready: 1 }));
  });

  it("applies waiting cancels first when the store's database comes back", async () => {
    const postgres = await Postgres.start();
    onTestFinished(() => postgres.remove());
    const { sql, broker, taken } = await start({ store: postgres.url });
    await sql(`select schedule('q', at => ${SOON}, key => n::text) from generate_series(1, 2) n`);
    await taken();
    await postgres.stop();
    await until(() => expect(broker.server.broker.notReady).toBeDefined());
    await sql(`select cancel('other ' || n) from generate_series(1, 1500) n; select cancel('1')`);
    broker.clock.advance(HOUR);
    await postgres.resume();
    await until(async () => expect(await broker.counts()).toMatchObject({ scheduled: 0 }));
    expect(await taken()).toMatchObject({ ready: 1 });
  });
});
