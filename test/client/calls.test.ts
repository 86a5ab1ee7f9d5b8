import { describe, expect, it } from 'vitest';
import { bytesOf, TarryError } from '../../src/client/index.ts';
import { DAY, HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { collect, OPEN } from './support.ts';

const iso = (afterMs) => new Date(START + afterMs).toISOString();
const keyed = (count) => Array.from({ length: count }, (_, n) => ({ queue: 'q', key: `k${n}`, delay: HOUR + n }));

describe.each(Object.entries(OPEN))('%s', (_, open) => {
  it('delivers when due, and not what was cancelled', async () => {
    const { tarry, advance } = await open();
    const { id } = await tarry.schedule({ queue: 'q', key: 'unpaid', delay: '30m', body: '订单' });
    await tarry.schedule({ queue: 'q', key: 'paid', delay: '30m' });
    expect([await tarry.cancel({ key: 'paid' }), await tarry.cancel({ key: 'paid' })]).toEqual([true, false]);
    await advance(30 * MINUTE - 1);
    expect(await tarry.receive('q')).toEqual([]);
    await advance(1);
    const messages = await tarry.receive('q', { max: 10 });
    expect(messages).toMatchObject([{ id, key: 'unpaid', body: '订单', attempt: 1, dueAt: iso(30 * MINUTE) }]);
    expect(await tarry.cancel({ id })).toBe(false);
    expect(await tarry.ack('q', [])).toEqual({ count: 0, stale: [] });
    expect(await tarry.ack('q', messages)).toEqual({ count: 1, stale: [] });
    await expect(tarry.ack('q', messages[0])).rejects.toMatchObject({ code: 'lease-lost', status: 409 });
  });

  it('gets, reschedules and releases by key or id', async () => {
    const { tarry } = await open();
    const { id } = await tarry.schedule({ queue: 'q', key: 'k', at: new Date(START + HOUR) });
    expect(await tarry.get({ id })).toMatchObject({ key: 'k', dueAt: iso(HOUR) });
    expect(await tarry.reschedule({ key: 'k' }, { at: new Date(START + DAY) })).toMatchObject({ id, dueAt: iso(DAY) });
    await tarry.release({ id });
    expect(await tarry.receive('q', { wait: '10s' })).toMatchObject([{ id }]);
    expect(await tarry.get({ key: 'k' })).toBeUndefined();
    expect(await tarry.get({ id: 'count' })).toBeUndefined();
    await expect(tarry.reschedule({ id }, { delay: 1 })).rejects.toMatchObject({ code: 'not-pending', status: 404 });
  });

  it('carries bytes whole, and gives plain JSON', async () => {
    const { tarry } = await open();
    const body = Uint8Array.from({ length: 100_000 }, (_, n) => n % 256);
    await tarry.schedule({ queue: 'q', body, headers: { body: Buffer.from([255]) }, group: undefined });
    const [message] = await tarry.receive('q', { wait: '10s' });
    expect(Buffer.compare(bytesOf(message), body)).toBe(0);
    expect(message.headers.body).toEqual({ $type: 'bytes', value: '/w==' });
    expect(Object.values(message)).not.toContain(undefined);
    expect([...bytesOf({ body: 'é' })]).toEqual([0xc3, 0xa9]);
  });

  it('takes awkward keys, and refuses those that no URL can hold', async () => {
    const { tarry } = await open();
    const keys = [
      'a/b',
      '100%',
      '%2e',
      '../x',
      '...',
      'a b+c',
      '?#&',
      '$&',
      'a\\b',
      'a;b',
      '\n',
      'x/release',
      '键'.repeat(85),
    ];
    await tarry.scheduleBatch([...keys, '.', '..'].map((key) => ({ queue: 'q', key, delay: '1h' })));
    for (const key of keys) {
      expect(await collect(tarry.list({ keyPrefix: key })), key).toMatchObject([{ key }]);
      expect(await tarry.get({ key }), key).toMatchObject({ key });
      expect(await tarry.cancel({ key }), key).toBe(true);
    }
    for (const key of ['.', '..', '', '\ud800']) {
      await expect(tarry.cancel({ key })).rejects.toMatchObject({ code: 'invalid-argument', field: 'key' });
    }
    for await (const { id } of tarry.list({ keyPrefix: '.' })) await tarry.cancel({ id });
    expect(await tarry.count()).toBe(0);
  });

  it('names the field at fault, and changes nothing', async () => {
    const { tarry } = await open();
    const cyclic = {};
    cyclic.self = cyclic;
    const refusals = [
      [() => tarry.scheduleBatch([...keyed(1), { queue: 'q', delay: 'soon' }]), 'invalid-time', 'messages[1].delay'],
      [() => tarry.schedule({ queue: 'q', dealy: '1h' }), 'invalid-argument', 'dealy'],
      [() => tarry.schedule({ queue: 'q' }, { delay: '1h' }), 'invalid-argument', 'delay'],
      [() => tarry.schedule({ queue: 'q', at: new Date('never') }), 'invalid-time', 'at'],
      [() => tarry.schedule({ queue: 'q', delay: Number.NaN }), 'invalid-argument', 'delay'],
      [() => tarry.schedule({ queue: 'q', body: { id: 1 } }), 'invalid-argument', 'body'],
      [() => tarry.schedule({ queue: 'q', headers: cyclic }), 'invalid-argument', 'headers.self'],
      [() => tarry.schedule({ queue: 'q' }, { idempotencyKey: '键' }), 'invalid-argument', 'idempotencyKey'],
      [() => tarry.cancel('order:1'), 'invalid-argument', 'target'],
      [() => tarry.cancel({ key: 'a', id: 'b' }), 'invalid-argument', 'target'],
      [() => tarry.schedule({ queue: 'q', headers: new Map([['a', 1]]) }), 'invalid-argument', 'headers'],
      [
        () => tarry.jobs.start({ action: 'cancel', filter: new URLSearchParams('queue=q') }),
        'invalid-argument',
        'filter',
      ],
      [
        () => tarry.jobs.start({ action: 'cancel', filter: { keyPrefix: undefined } }),
        'invalid-argument',
        'filter.keyPrefix',
      ],
      [() => tarry.count({ prefix: 'a' }), 'invalid-argument', 'prefix'],
      [() => tarry.count({ keyPrefix: null }), 'invalid-argument', 'keyPrefix'],
    ];
    for (const [call, code, field] of refusals) {
      const error = await call().catch((error) => error);
      expect(error, field).toBeInstanceOf(TarryError);
      expect(error).toMatchObject({ code, field, outcomeUnknown: false, message: expect.stringContaining(field) });
    }
    expect(await tarry.stats()).toMatchObject({ scheduled: 0, ready: 0 });
  });

  it('gives the first answer to a repeated idempotency key, and tracks an import', async () => {
    const { tarry } = await open();
    const schedule = (body) => tarry.schedule({ queue: 'q', delay: '1h', body }, { idempotencyKey: 'once' });
    expect(await schedule('a')).toEqual(await schedule('a'));
    await expect(schedule('b')).rejects.toMatchObject({ code: 'idempotency-mismatch' });
    const batch = () => tarry.scheduleBatch(keyed(2), { import: { id: 'file', offset: 0 } });
    await batch();
    await expect(batch()).rejects.toMatchObject({ code: 'import-moved' });
    expect([await tarry.importProgress('file'), await tarry.count()]).toEqual([2, 3]);
  });

  it('lists and exports across pages', async () => {
    const { tarry } = await open();
    await tarry.scheduleBatch(keyed(7));
    const listed = await collect(tarry.list({ queue: 'q' }, { pageSize: 2 }));
    expect(listed.map(({ key }) => key)).toEqual(keyed(7).map(({ key }) => key));
    expect(await tarry.page({ limit: 2 })).toEqual({ messages: listed.slice(0, 2), next: expect.any(String) });
    expect(await tarry.count({ dueFrom: new Date(START + HOUR + 2), dueBefore: START + HOUR + 5 })).toBe(3);
    expect(await tarry.lanes()).toEqual([
      {
        kind: 'queue',
        name: 'q',
        scheduled: 7,
        held: 0,
        parked: 0,
        parkedByReason: {},
        mayRead: true,
        mayChange: true,
      },
    ]);

    const exported = await collect(tarry.export({}, { pageSize: 3 }));
    for (const { id } of listed) await tarry.cancel({ id });
    await tarry.scheduleBatch(exported);
    expect(await collect(tarry.list())).toEqual(listed);
  });

  it('manages queues, each vhost apart', async () => {
    const { tarry } = await open();
    const other = tarry.withVhost('other');
    expect(await tarry.vhosts()).toEqual(['/', 'other']);
    await other.queues.declare('a/b', { arguments: { 'x-retry-delays': '1s' } });
    await other.schedule({ queue: 'a/b' });
    expect(await other.queues.list()).toMatchObject([{ name: 'a/b', arguments: { 'x-retry-delays': '1s' } }]);
    await expect(tarry.queues.get('a/b')).rejects.toMatchObject({ code: 'not-found' });
    await expect.poll(() => other.queues.get('a/b')).toMatchObject({ ready: 1 });
    expect(await other.queues.purge('a/b')).toBe(1);
    await other.queues.delete('a/b');
    expect(await other.queues.list()).toEqual([]);
    await expect(tarry.withVhost('absent').cancel({ key: 'k' })).rejects.toMatchObject({ code: 'not-found' });
  });

  it('extends and nacks a lease', async () => {
    const { tarry, advance } = await open();
    await tarry.schedule({ queue: 'q' });
    const [{ receipt }] = await tarry.receive('q', { wait: '10s', lease: '10s' });
    await tarry.extend('q', receipt, { lease: '1h' });
    await advance(30 * MINUTE);
    await tarry.nack('q', [receipt], { delay: '5s' });
    expect(await tarry.receive('q')).toEqual([]);
    await advance(5 * SECOND);
    expect(await tarry.receive('q')).toMatchObject([{ attempt: 2 }]);
  });

  it('waits for a job, with progress', async () => {
    const { tarry } = await open();
    await tarry.scheduleBatch(keyed(30));
    const { id } = await tarry.jobs.start({ action: 'cancel', filter: { dueFrom: new Date(START + HOUR + 10) } });
    const progress = [];
    const job = await tarry.jobs.wait(id, { onProgress: (job) => progress.push(job) });
    expect(job).toMatchObject({ state: 'finished', done: 20 });
    expect([progress.at(-1), await tarry.jobs.get(id), await tarry.jobs.stop(id)]).toEqual([job, job, job]);
    expect([await tarry.jobs.list(), await tarry.count()]).toEqual([[job], 10]);
  });

  it('manages recurring schedules', async () => {
    const { tarry, advance } = await open();
    const rule = { every: '1h', start: new Date(START + HOUR), message: { queue: 'q', body: Buffer.from('tick') } };
    for (const name of ['a', 'b']) await tarry.schedules.put(name, rule);
    expect(await tarry.schedules.pause('b')).toMatchObject({ state: 'paused' });
    await advance(HOUR);
    expect(await tarry.receive('q', { max: 5 })).toMatchObject([{ body: 'tick', dueAt: iso(HOUR) }]);
    await tarry.schedules.resume('b');
    expect(await collect(tarry.schedules.list({ pageSize: 1 }))).toMatchObject([{ name: 'a' }, { state: 'active' }]);
    await tarry.schedules.delete('a');
    await expect(tarry.schedules.get('a')).rejects.toMatchObject({ code: 'not-found' });
  });

  it('heeds a signal before a call and during a wait', async () => {
    const { tarry } = await open();
    const reason = new Error('enough');
    await expect(tarry.schedule({ queue: 'q', delay: '1h' }, { signal: AbortSignal.abort(reason) })).rejects.toBe(
      reason,
    );
    const controller = new AbortController();
    const waiting = tarry.receive('q', { wait: '60s', signal: controller.signal });
    expect(await tarry.count()).toBe(0);
    controller.abort(reason);
    await expect(waiting).rejects.toBe(reason);
  });

  it('on closing, finishes changes, ends waits and refuses more', async () => {
    const { tarry } = await open();
    const waiting = tarry.receive('q', { wait: '60s' }).catch((error) => error);
    const scheduling = tarry.schedule({ queue: 'q', delay: '1h' });
    await tarry.close();
    expect([await waiting, await scheduling]).toMatchObject([{ code: 'closed' }, { outcome: 'scheduled' }]);
    await expect(tarry.withVhost('other').stats()).rejects.toMatchObject({ code: 'closed' });
    expect(() => tarry.work('q', () => {})).toThrow('closed');
  });
});
