import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../client/index.ts';
import { loadConfig } from '../../config/load.ts';
import type { Log } from '../../core/log.ts';
import { ManualClock } from '../../core/manual-clock.ts';
import { MINUTE_MS } from '../../core/time/units.ts';
import { startServer } from '../../server.ts';
import type { Context } from '../command.ts';
import { Failure } from '../failure.ts';
import { Output } from '../output.ts';
import { cancel } from './change.ts';
import { setGroup } from './groups.ts';
import { list } from './list.ts';
import { declareQueue } from './queues.ts';
import { receive } from './receive.ts';
import { send } from './send.ts';
import { setTopic, showTopic } from './topics.ts';
import { commit } from './transactions.ts';

/** Time to read a scene. Only a terminal has a reader to wait for. */
const PAUSE_MS = 1500;
const EXIT_ON_HANGUP = 129;

interface Scene {
  story: string;
  /** What a user would type to do the same as `run`. */
  command?: string;
  run?(context: Context): Promise<void>;
}

interface Stage {
  url(): string;
  pass(minutes: number): Promise<void>;
  restart(): Promise<void>;
}

function scenes(stage: Stage): Scene[] {
  return [
    ...unpaidOrder(stage),
    ...payment(),
    { story: 'To try it yourself, run "tarry serve", and these commands in another terminal.' },
  ];
}

function unpaidOrder(stage: Stage): Scene[] {
  const queue = 'timeouts';
  const order = (number: number, story: string): Scene => ({
    story,
    command: `tarry send --queue ${queue} --key order:${number} --delay 30m "close order ${number}"`,
    run: (context) => send(context, { queue, key: `order:${number}`, delay: '30m' }, `close order ${number}`),
  });
  const pending = { command: 'tarry list', run: (context: Context) => list(context, {}) };
  const take = {
    command: `tarry receive ${queue} --max 10`,
    run: (context: Context) => receive(context, { max: '10' }, queue),
  };
  return [
    {
      story: 'A shop closes any order that is not paid in 30 minutes. It needs one queue.',
      command: `tarry queues declare ${queue}`,
      run: (context) => declareQueue(context, {}, queue),
    },
    order(41, 'Order 41 is placed, and its timeout is scheduled under a key.'),
    order(42, 'So is order 42.'),
    { story: 'The demo moves its clock on by 10 minutes.', run: () => stage.pass(10) },
    { story: 'Both timeouts are waiting.', ...pending },
    {
      story: 'Order 41 is paid, so its timeout goes away.',
      command: 'tarry cancel order:41',
      run: (context) => cancel(context, {}, 'order:41'),
    },
    { story: 'The broker is stopped, and started again.', run: () => stage.restart() },
    { story: 'The timeout of order 42 was on disk, and is not delivered early.', ...take },
    { story: 'Another 20 minutes pass.', run: () => stage.pass(20) },
    { story: 'Only the unpaid order comes up to be closed.', ...take },
  ];
}

function payment(): Scene[] {
  const topic = 'payments';
  const key = 'payment:43';
  const body = 'order 43 is paid';
  const group = (name: string, story: string): Scene => ({
    story,
    command: `tarry groups set ${topic} ${name}`,
    run: (context) => setGroup(context, {}, topic, name),
  });
  const show = { command: `tarry topics show ${topic}`, run: (context: Context) => showTopic(context, {}, topic) };
  return [
    {
      story: 'Two services must each hear of every payment. That takes a topic.',
      command: `tarry topics set ${topic}`,
      run: (context) => setTopic(context, {}, topic),
    },
    group('billing', 'Billing is one of its consumer groups.'),
    group('shipping', 'Shipping is the other.'),
    {
      story: 'Order 43 is being paid. The news is held until the shop has saved the payment.',
      command: `tarry send --topic ${topic} --key ${key} --hold "${body}"`,
      run: (context) => send(context, { topic, key, hold: true }, body),
    },
    { story: 'Neither group has it yet.', ...show },
    {
      story: 'The payment is saved, so the shop commits.',
      command: `tarry commit ${key}`,
      run: (context) => commit(context, {}, key),
    },
    {
      story: 'Billing takes its copy.',
      command: `tarry receive --topic ${topic} --consumer-group billing --wait 10s`,
      run: (context) => receive(context, { topic, consumerGroup: 'billing', wait: '10s' }),
    },
    { story: 'Shipping still has its own.', ...show },
  ];
}

export async function demo(context: Context): Promise<void> {
  const data = mkdtempSync(join(tmpdir(), 'tarry-demo-'));
  const remove = (): void => rmSync(data, { recursive: true, force: true, maxRetries: 3 });
  // A second Ctrl-C and a closed terminal both end the process without running `finally`.
  const hangUp = (): never => process.exit(EXIT_ON_HANGUP);
  process.on('exit', remove).on('SIGHUP', hangUp);
  try {
    await onStage(context, data, (stage) => play(context, stage));
  } catch (error) {
    throw context.signal.aborted ? new Failure('interrupted', 'interrupted; the temporary broker is gone') : error;
  } finally {
    remove();
    process.off('exit', remove).off('SIGHUP', hangUp);
  }
}

async function onStage({ out }: Context, data: string, use: (stage: Stage) => Promise<void>): Promise<void> {
  const { config } = await loadConfig({ flags: { data, amqpPort: '0', httpPort: '0' }, env: {} });
  const clock = new ManualClock();
  const quiet = (): void => {};
  const log: Log = { debug: quiet, info: quiet, warn: quiet, error: (_fields, message) => out.warn(message) };
  let server = await startServer(config, { log, clock });
  try {
    await use({
      url: () => `http://guest:guest@${config.host}:${server.httpPort}`,
      async pass(minutes) {
        await server.broker.idle();
        clock.advance(minutes * MINUTE_MS);
        await server.broker.idle();
      },
      async restart() {
        await server.close();
        server = await startServer(config, { log, clock });
      },
    });
  } finally {
    await server.close();
  }
}

async function play(context: Context, stage: Stage): Promise<void> {
  const { out, signal, stdout } = context;
  for (const { story, command, run } of scenes(stage)) {
    signal.throwIfAborted();
    // Both of a command's streams are part of the story.
    let text = '';
    const write = (chunk: Buffer, _encoding: string, done: () => void): void => {
      text += chunk;
      done();
    };
    const sink = Object.assign(new Writable({ write }), { columns: stdout.columns });
    const io = { ...context, stdout: sink, stderr: sink };
    await run?.({ ...io, out: new Output(io, out.json), connect: async () => connect(stage.url()) });
    if (out.json) {
      await out.jsonItems('scenes', [{ story, command, result: text ? JSON.parse(text) : undefined }]);
      continue;
    }
    await out.lines([`# ${story}`, ...(command ? [`$ ${command}`] : []), ...text.split('\n')]);
    if (stdout.isTTY && run) await sleep(PAUSE_MS, undefined, { signal });
  }
  await out.endList('scenes');
}
