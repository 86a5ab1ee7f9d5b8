import { request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { DAY, MINUTE, START } from '../../support/broker.ts';
import { bodies, failure, startAliyun } from './support.ts';

const PATH = '/topics/orders/messages';
const GROUP = `${PATH}?consumer=billing`;
const message = (inner) => `<Message>${inner}</Message>`;
const withProperties = (properties) => message(`<MessageBody>x</MessageBody><Properties>${properties}</Properties>`);
const GOOD = withProperties('');
const dated = (offsetMs) => ({ date: new Date(Date.now() + offsetMs).toUTCString() });

/** Signed by the SDK. `signed` headers are changed before that, and `after` ones after it. */
function open(aliyun, { method = 'POST', path = PATH, body = method === 'POST' ? GOOD : '', signed, after, key }) {
  const client = aliyun.client(key);
  const headers = { ...client.buildHeaders(method, Buffer.from(body), path), ...signed };
  headers.authorization = `MQ ${client.accessKeyId}:${client.sign(method, headers, path)}`;
  const port = aliyun.broker.server.aliyunPort;
  return request({ host: '127.0.0.1', port, method, path, headers: { ...headers, ...after } }).end(body);
}

async function ask(aliyun, options) {
  const response = await new Promise((resolve, reject) =>
    open(aliyun, options).on('response', resolve).on('error', reject),
  );
  return summary(response.statusCode, await text(response));
}

function summary(status, xml) {
  const whole = /<Error [^>]+><Code>(\w+)<\/Code><Message>[^<]+<\/Message><RequestId>\w+<\/RequestId><HostId>[^<]+</;
  return `${status} ${whole.exec(xml)?.[1] ?? ''}`.trim();
}

const BAD = {
  '400 MalformedXML': [
    '',
    'text',
    '{"MessageBody":"x"}',
    '<Message><MessageBody>x</Message>',
    '<Message><MessageBody>x</MessageBody>',
    '<Other><MessageBody>x</MessageBody></Other>',
    GOOD + GOOD,
    `<!DOCTYPE Message [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>${message('<MessageBody>&b;</MessageBody>')}`,
    `<!DOCTYPE Message>${GOOD}`,
    `<!ENTITY a "b">${GOOD}`,
    ...['&nbsp;', '&constructor;', '&#0;', 'a & b', '<b>x</b>'].map((it) =>
      message(`<MessageBody>${it}</MessageBody>`),
    ),
    message('<a>'.repeat(100_000)),
    message('<a/>'.repeat(100_000)),
    `<Message ${Array.from({ length: 50_000 }, (_, n) => `a${n}=""`).join(' ')}/>`,
    `<${'a'.repeat(1 << 20)}`,
    Buffer.from(message('<MessageBody>\xff</MessageBody>'), 'latin1'),
  ].map((body) => ({ body })),
  '400 InvalidArgument': [
    { body: message('') },
    { body: message('<MessageBody>a</MessageBody><MessageBody>b</MessageBody>') },
    { body: message(`<MessageBody>${'x'.repeat((16 << 20) + 1)}</MessageBody>`) },
    ...[
      'a:b|c',
      `a:${'b'.repeat(40_000)}`,
      '__STARTDELIVERTIME:soon',
      `__STARTDELIVERTIME:${START + 4000 * DAY}`,
      '__TransCheckT:0',
      '__BODYENCODING:base64',
    ].map((properties) => ({ body: withProperties(properties) })),
    { path: '/topics/a@b/messages' },
    ...[PATH, `${GROUP}&numOfMessages=17`, `${GROUP}&waitseconds=31`].map((path) => ({ method: 'GET', path })),
  ],
  '400 InvalidRequestURL': [{ path: '/' }, { method: 'PUT' }, { path: '/topics/%zz/messages' }],
  '400 InvalidQueryString': ['trans=pop', 'ns=a&ns=b', 'ns=%ff'].map((query) => ({ path: `${PATH}?${query}` })),
  '400 MissingReceiptHandle': [{ method: 'DELETE', path: GROUP, body: '<ReceiptHandles/>' }],
  '400 InvalidAuthorizationHeader': [{ after: { authorization: 'Basic Z3Vlc3Q6Z3Vlc3Q=' } }],
  '400 InvalidDateHeader': [{ signed: { date: 'never' } }],
  '400 InvalidDigest': [{ signed: { 'content-md5': 'AAAA' } }],
  '403 AccessDenied': [{ after: { host: 'elsewhere.example' } }],
  '403 InvalidAccessKeyId': [{ key: { id: 'nobody' } }],
  '403 SignatureDoesNotMatch': [
    { key: { secret: 'wrong' } },
    { after: { authorization: 'MQ guest:!' } },
    { after: { 'x-mq-more': '1' } },
    { after: dated(-MINUTE) },
  ],
  '408 TimeExpired': [{ signed: dated(-30 * MINUTE) }, { signed: dated(30 * MINUTE) }],
  '413 InvalidArgument': [{ method: 'DELETE', path: GROUP, body: ' '.repeat(300_000) }],
  '431 InvalidArgument': [{ after: { long: 'x'.repeat(20_000) } }],
};

test('each bad request gets its own XML error, stores nothing, and harms no other client', async () => {
  const aliyun = await startAliyun();
  const { answer } = await aliyun.polling(() => aliyun.consumer().consumeMessage(16, 30));
  for (const [expected, cases] of Object.entries(BAD))
    for (const [index, options] of cases.entries()) expect(await ask(aliyun, options), `case ${index}`).toBe(expected);
  const garbage = await text(connect(aliyun.broker.server.aliyunPort, '127.0.0.1').end('AMQP\0\0\x09\x01'));
  expect(summary(garbage.split(' ')[1], garbage)).toBe('400 InvalidRequestURL');
  await expect(aliyun.send('a]]>b', { tag: 'x' })).rejects.toMatchObject(failure('MalformedXML', ']]>'));

  // Its characters are cut by the slices that the parser takes.
  const large = '订]单'.repeat(100_000);
  await aliyun.send(large);
  expect(bodies((await answer).body)).toEqual([large]);
  expect(await aliyun.broker.session().topics.list()).toMatchObject([{ scheduled: 0, held: 0, retained: 1 }]);
});

test('a poll whose client has gone takes no message', async () => {
  const aliyun = await startAliyun();
  let poll;
  await aliyun.polling(async () => {
    poll = open(aliyun, { method: 'GET', path: `${GROUP}&waitseconds=30` }).on('error', () => {});
  });
  await new Promise((resolve) => poll.on('close', resolve).destroy());
  await aliyun.send('kept');
  await expect.poll(() => aliyun.take()).toMatchObject([{ MessageBody: 'kept', ConsumedTimes: '1' }]);
});

test('while the disk is full a publish fails in XML, so that the SDK does not take it for sent', async () => {
  const { broker, send } = await startAliyun();
  await send('first');
  broker.session().gate.setPressure('disk-low');
  await expect(send('second')).rejects.toMatchObject(failure('InternalError', 'the disk is nearly full'));
  broker.session().gate.setPressure(undefined);
});
