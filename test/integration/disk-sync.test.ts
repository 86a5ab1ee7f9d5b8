import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PAYLOAD_BYTES_MAX as LARGE } from '../../src/store/level/journal.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from '../process/traffic.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';
import { message } from '../support/raw-client.ts';

async function startTraced(optionsFor, env = {}) {
  const directory = await realpath(await temporaryDirectory());
  const [data, trace] = [join(directory, 'data'), join(directory, 'trace')];
  const wrap = ['strace', '--follow-forks', '--seccomp-bpf', '--output', trace, ...optionsFor(data)];
  // strace cannot see into io_uring.
  const tarry = await startTarry({ data, wrap, env: { UV_USE_IO_URING: '0', ...env } });
  return { tarry, readTrace: async () => (await readFile(trace, 'latin1')).split('\n') };
}

test.for([
  ['the body log', 'bodies/00000000000000.0.log', /EIO/, LARGE],
  ['the index', 'index/000003.log', /Input\/output error/, LARGE],
  ['the journal', 'journal', /EIO/, 16],
])('one failed sync of %s stops the broker, and is not confirmed', async ([, file, cause, bytes]) => {
  const { tarry, readTrace } = await startTraced(
    (data) => ['-P', join(data, file), '--trace=fdatasync', '--inject=fdatasync:error=EIO:when=20'],
    // strace counts calls for each thread.
    { UV_THREADPOOL_SIZE: '1' },
  );
  const publisher = await openPublisher(tarry.amqpPort);
  const syncsBefore = (await readTrace()).filter((line) => line.endsWith('= 0')).length;
  const make = (index) => message(1, 'q', numbered(index, bytes));
  const { confirmed, last } = await publishConfirmed(publisher, make, { count: 100, window: 1 });

  expect(confirmed).toBeGreaterThan(0);
  // The first body makes its file, and so does not go through the journal.
  expect(confirmed - Number(file === 'journal')).toBeLessThan(20 - syncsBefore);
  expect(last).toMatchObject({ name: 'connection.close', replyCode: 541, replyText: expect.stringMatching(cause) });
  expect(await tarry.exited).toEqual({ code: 1, signal: null });
  expect(tarry.logs.find(({ msg }) => msg === 'the broker failed')?.err.message).toMatch(cause);
  const numbers = await drainNumbers((await startTarry({ data: tarry.data })).amqpPort);
  expect(numbers).toBeOneOf([upTo(confirmed), upTo(confirmed + 1)]);
});

/** Each call twice: when it begins, and when it has returned. Its text is decoded from strace's hexadecimal. */
function* eventsIn(lines) {
  const underWay = new Map();
  for (const line of lines) {
    const [, thread, resumed, name] = /^(\d+) +(<\.\.\. )?(\w+)/.exec(line) ?? [];
    if (!name) continue;
    if (!resumed) {
      const text = line.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
      const place = /^[^<]*<[^>]*?(bodies\/[\w.]+\.log|index\/\d+\.log|journal|socket:)/
        .exec(text)?.[1]
        .match(/^\w+/)[0];
      underWay.set(thread, { text, kind: `${name.includes('sync') ? 'sync' : 'write'} ${place}` });
      yield { call: underWay.get(thread), returned: false };
    }
    if (!line.endsWith('<unfinished ...>')) yield { call: underWay.get(thread), returned: true };
  }
}

test('a confirm is written after the sync of the journal, or of the body and then the index', async () => {
  const tagged = (tag) => message(1, 'q', `<tag ${tag}>`.padEnd(tag % 25 === 0 ? LARGE : 0));
  const calls = '--trace=write,writev,pwrite64,pwritev,fdatasync,fsync';
  const { tarry, readTrace } = await startTraced(() => ['-y', '-xx', '--string-limit=200000', calls]);
  const publisher = await openPublisher(tarry.amqpPort);
  // One to a turn, so that some arrive while others are being synced.
  for (let tag = 1; tag <= 300; tag++) {
    publisher.write(tagged(tag));
    // The last is waited for, so that the one behind it has a commit of its own, and goes through the journal.
    const awaited = tag === 300 ? tag : tag - 9;
    if (tag % 10 === 0) await publisher.until('basic.ack', ({ deliveryTag }) => deliveryTag >= awaited);
    else await new Promise(setImmediate);
  }
  publisher.write(tagged(301));
  await publisher.until('basic.ack', ({ deliveryTag }) => deliveryTag === 301);
  await publisher.call(0, 'connection.close');
  await tarry.stop();

  // A call carries on the highest tag that had passed the stage before it when the call began.
  const stages = ['write bodies', 'sync bodies', 'write index', 'sync index', 'write journal', 'sync journal'];
  const passed = stages.map(() => 0);
  const confirms = [];
  for (const { call, returned } of eventsIn(await readTrace())) {
    const stage = stages.indexOf(call.kind);
    if (stage >= 0 && returned) passed[stage] = Math.max(passed[stage], call.tag);
    else if (stage === 0 || stage === 4) {
      call.tag = Math.max(0, ...Array.from(call.text.matchAll(/<tag (\d+)>/g), ([, tag]) => +tag));
    } else if (stage > 0) call.tag = passed[stage - 1];
    else if (call.kind === 'write socket' && !returned) {
      // Class 60 and method 80 are `<` and `P`.
      for (const [, tag] of call.text.matchAll(/\0<\0P\0{6}(..)/gs)) {
        confirms.push({ tag: Buffer.from(tag, 'latin1').readUInt16BE(), durable: Math.max(passed[3], passed[5]) });
      }
    }
  }
  expect(confirms.at(-1)?.tag).toBe(301);
  expect(Math.min(...passed)).toBeGreaterThanOrEqual(300);
  expect(confirms.filter(({ tag, durable }) => tag > durable)).toEqual([]);
});
