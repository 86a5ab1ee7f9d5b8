import { once } from 'node:events';
import { Writable } from 'node:stream';
import { afterEach, expect, it, vi } from 'vitest';
import { BACKLOG_BYTES_MAX, openLog } from '../../src/cli/log.ts';

const NASTY = 'a\x1b[2J\x9b\x7f\r\n\u202eb';
const RAW_CONTROL = /[\p{Cc}\p{Bidi_Control}]/u;

class Screen extends Writable {
  isTTY = false;
  text = '';

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.text += chunk;
    done();
  }
}

afterEach(() => void vi.useRealTimers());

it('writes one JSON object a line, from the chosen level up', async () => {
  const screen = new Screen();
  const { log } = await openLog(screen, 'info');
  log.debug({}, 'hidden');
  log.error({ queue: NASTY, err: new Error('why') }, 'failed');
  expect(screen.text.slice(0, -1)).not.toMatch(RAW_CONTROL);
  expect(JSON.parse(screen.text)).toEqual({
    level: 'error',
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    pid: process.pid,
    queue: NASTY,
    err: expect.objectContaining({ message: 'why' }),
    msg: 'failed',
  });
});

it('writes a readable line to a terminal, with controls escaped', async () => {
  const screen = Object.assign(new Screen(), { isTTY: true });
  const { log } = await openLog(screen, 'info');
  log.warn({ queue: NASTY, name: NASTY, nested: { [NASTY]: [NASTY] } }, `parked ${NASTY}`);
  expect(screen.text).toMatch(/^\[[\d:.]+\] WARN.*parked a\\u001b\[2J.*"queue"/);
  expect(screen.text.slice(0, -1)).not.toMatch(RAW_CONTROL);
  log.error({ err: new Error(NASTY) }, 'failed');
  expect(screen.text).toMatch(/\n +at /);
  expect(screen.text.replaceAll('\n', '')).not.toMatch(RAW_CONTROL);
});

it('hides passwords in fields, in URLs and in errors', async () => {
  const screen = new Screen();
  const { log } = await openLog(screen, 'info');
  const err = Object.assign(new Error('cannot reach amqp://ann:hun@ter2@host/'), { client: { secret: 'hunter2' } });
  log.error({ err, password: 'hunter2', headers: { authorization: 'hunter2' } }, 'at postgres://ann:hunter2@db:5432/x');
  expect(screen.text).not.toContain('ter2');
  expect(JSON.parse(screen.text).msg).toBe('at postgres://ann:***@db:5432/x');
});

it('survives an output that fails', async () => {
  const output = new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) });
  const { log, flush } = await openLog(output, 'info');
  log.info({}, 'one');
  await flush();
  log.info({}, 'two');
  await flush();
  expect(output.errored?.message).toBe('EPIPE');
});

it('drops lines while the reader is stuck, and says how many afterwards', async () => {
  const screen = new Screen();
  const { log } = await openLog(screen, 'info');
  screen.cork();
  for (let count = 0; count < 3000; count++) log.info({}, 'x'.repeat(1000));
  expect(screen.writableLength).toBeLessThan(BACKLOG_BYTES_MAX + 2000);
  const drained = once(screen, 'drain');
  screen.uncork();
  await drained;
  const lines = screen.text.trimEnd().split('\n');
  expect(JSON.parse(lines.pop() ?? '')).toMatchObject({ level: 'warn', lines: 3000 - lines.length });
});

it('gives up flushing to a reader that is stuck', async () => {
  const { log, flush } = await openLog(new Writable({ write: () => {} }), 'info');
  log.info({}, 'unread');
  vi.useFakeTimers();
  const flushed = flush();
  vi.advanceTimersByTime(1000);
  await expect(flushed).resolves.toBeUndefined();
});
