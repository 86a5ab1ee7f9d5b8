import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { PROJECT_ROOT } from '../../../bench/servers/tarry.ts';
import { DAY, MINUTE, SECOND, START, startBroker } from '../../support/broker.ts';
import { connectClient } from '../../support/client.ts';
import { PYTHON } from '../run-client.ts';

function startPython(broker) {
  const child = spawn(PYTHON, [join(import.meta.dirname, 'client.py')], {
    env: { ...process.env, PYTHONPATH: join(PROJECT_ROOT, 'build/python'), PYTHONUTF8: '1' },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (...command) => {
    await broker.idle();
    child.stdin.write(`${JSON.stringify(command)}\n`);
    return JSON.parse((await lines.next()).value);
  };
}

test.each([
  ['the embedded store', false],
  ['PostgreSQL', true],
])("Alibaba's Python SDK sends and consumes every kind of message on %s", async (_store, cluster) => {
  const broker = await startBroker({ aliyunPort: 0, cluster });
  const python = startPython(broker);
  const key = await broker.directory.createAccessKey();
  const connect = ({ aliyunPort }, secret = key.secret) => python('connect', aliyunPort, key.id, secret);
  const takeAndAck = async (method = 'consume_message') => {
    const messages = await python(method, 16);
    if (messages === 'MessageNotExist') return [];
    const handles = messages.map(({ receipt_handle }) => receipt_handle);
    expect(await python('ack_message', handles)).toBe(null);
    expect(await python('ack_message', handles)).toBe('MessageNotExist');
    return messages;
  };
  const next = async (method) => (await takeAndAck(method)).map(({ message_body }) => message_body);

  await connect(broker.server, 'wrong');
  expect(await python('send', 'x', {})).toBe('SignatureDoesNotMatch');
  await connect(broker.server);
  const text = ' <订单> & "]]>"\r\n';
  const { message_id, message_body_md5 } = await python('send', text, { message_key: 'o-1' });
  await python('send', 'soon', { start_deliver_time: START + 3 * SECOND });
  await python('send', 'far', { start_deliver_time: START + 40 * DAY });
  expect(await takeAndAck()).toMatchObject([
    { message_id, message_body_md5, message_body: text, message_tag: '已发货', properties: { KEYS: 'o-1' } },
  ]);
  await broker.advance(3 * SECOND - 1);
  expect(await next()).toEqual([]);
  await broker.advance(1);
  expect(await next()).toEqual(['soon']);

  const amqp = await connectClient(broker);
  await amqp.publish('MQ_INST_1%orders', 'paid', '');
  await amqp.publish('MQ_INST_1%orders', 'paid', [0, 255], { headers: { bell: '\u0007' } });
  expect(await next()).toEqual(['', 'AP8=']);

  for (const body of ['1', '2']) await python('send', body, { sharding_key: 'k' });
  expect(await python('consume_message_orderly', 16)).toMatchObject([{ message_body: '1' }]);
  await broker.advance(MINUTE);
  expect([await next('consume_message_orderly'), await next('consume_message_orderly')]).toEqual([['1'], ['2']]);

  const undone = await python('send', 'undone', { trans_check_immunity_time: 10 });
  await python('send', 'silent', { trans_check_immunity_time: 10 });
  expect(await python('rollback', undone.receipt_handle)).toBe(null);
  await broker.advance(10 * SECOND);
  await connect(broker.peer ?? broker.server);
  const halves = await python('consume_half_message', 16, 5);
  expect(halves).toMatchObject([{ message_body: 'silent' }]);
  expect(await python('commit', halves[0].receipt_handle)).toBe(null);
  expect(await next()).toEqual(['silent']);

  await broker.restart({ downMs: 40 * DAY });
  await connect(broker.server);
  expect(await next()).toEqual(['far']);
});
