import { expect, it } from 'vitest';
import { checkMessage } from '../../src/api/message-input.ts';
import { START } from '../support/broker.ts';
import { refusal, startApi } from './api.ts';

const ARGUMENT = 'invalid-argument';
const TIME = 'invalid-time';
const LIMIT = 'limit-exceeded';

const BAD_MESSAGES = [
  [{ dealy: '1m' }, ARGUMENT, 'dealy', /did you mean delay\?/],
  [{ routing_key: 'a' }, ARGUMENT, 'routing_key', /did you mean routingKey\?/],
  [{ payload: 'a' }, ARGUMENT, 'payload', /did you mean body\?/],
  [{ id: 1 }, ARGUMENT, 'id', /the fields are queue, /],
  [{ '\u001b[2J': 1 }, ARGUMENT, '["\\u{1b}[2J"]', /^[ -~]+$/],
  [JSON.parse('{"__proto__": {}}'), ARGUMENT, '__proto__', /not a known field/],
  [{ topic: 't' }, ARGUMENT, 'topic', /cannot stand with queue/],

  [{ queue: undefined }, ARGUMENT, 'queue', /missing/],
  [{ queue: '' }, ARGUMENT, 'queue', /empty/],
  [{ exchange: 'e' }, ARGUMENT, 'exchange', /one of the two/],
  [{ routingKey: 'k' }, ARGUMENT, 'routingKey', /for an exchange/],

  [{ body: { order: 42 } }, ARGUMENT, 'body', /serialise JSON first.*not an object/],
  [{ body: null }, ARGUMENT, 'body', /not null/],
  [{ body: 'a\ud800' }, ARGUMENT, 'body', /surrogate/],
  [{ body: 'a', bodyBase64: 'YQ==' }, ARGUMENT, 'bodyBase64', /one of the two/],
  [{ bodyBase64: 'not base64!' }, ARGUMENT, 'bodyBase64', /not base64/],

  [{ key: 42, delay: 1 }, ARGUMENT, 'key', /must be text, not 42/],
  [{ key: 'k' }, ARGUMENT, 'key', /needs one of delay/],
  [{ key: '\udc00', delay: 1 }, ARGUMENT, 'key', /surrogate/],
  [{ key: 'a\ufffd', delay: 1 }, ARGUMENT, 'key', /encoding/],
  [{ key: '订'.repeat(86), delay: 1 }, LIMIT, 'key', /258 bytes.*255/],
  [{ mode: 'keep' }, ARGUMENT, 'mode', /needs a key/],
  [{ mode: 'Keep' }, ARGUMENT, 'mode', /one of replace, keep/],
  [{ mandatory: 'true' }, ARGUMENT, 'mandatory', /true or false/],
  [{ priority: '1' }, ARGUMENT, 'priority', /whole number from 0 to 255/],
  [{ priority: 256 }, LIMIT, 'priority', /0 to 255/],
  [{ timestamp: 1.5 }, ARGUMENT, 'timestamp', /whole number/],
  [{ messageId: 'x'.repeat(256) }, LIMIT, 'messageId', /255/],

  [{ delay: true }, ARGUMENT, 'delay', /milliseconds or text/],
  [{ delay: '1M' }, TIME, 'delay', /minutes or months/],
  [{ delay: -1 }, TIME, 'delay', /negative/],
  [{ delay: '11y' }, TIME, 'delay', /10 years/],
  [{ delay: 1, at: START }, ARGUMENT, 'at', /give one of/],
  [{ at: START / 1000 }, TIME, 'at', /epoch seconds/],
  [{ at: '2030-03-07 16:21' }, TIME, 'at', /no time zone/],
  [{ at: '2030-03-10 02:30', timezone: 'America/New_York' }, TIME, 'at', /skipped/],
  [{ delay: 1, timezone: 'Mars/Olympus' }, TIME, 'timezone', /not a known time zone/],
  [{ level: 0 }, ARGUMENT, 'level', /from 1/],
  [{ ttl: 'long' }, TIME, 'ttl', /not a duration/],

  [{ headers: [] }, ARGUMENT, 'headers', /an object, not an array/],
  [{ headers: { 'x-deliver-in': '1m' } }, ARGUMENT, 'headers.x-deliver-in', /use the field delay/],
  [{ headers: { 'x-schedule-key': 'k' } }, ARGUMENT, 'headers.x-schedule-key', /use the field key/],
  [{ headers: { 'x-delay': '1m' } }, TIME, 'headers.x-delay', /milliseconds/],
  [{ headers: { 'x-delay': 5 } }, ARGUMENT, 'headers.x-delay', /use the field delay/],
  [{ headers: { CC: 'other' } }, ARGUMENT, 'headers', /array of routing keys/],
  [{ headers: { id: 2 ** 53 } }, ARGUMENT, 'headers.id', /lose digits/],
  [{ headers: { a: ['\ud800'] } }, ARGUMENT, 'headers.a[0]', /surrogate/],
  [{ headers: { a: { $type: 'integer', value: '9223372036854775808' } } }, ARGUMENT, 'headers.a.value', /whole/],
  [{ headers: { a: { $type: 'float', value: '' } } }, ARGUMENT, 'headers.a.value', /NaN/],
  [{ headers: { a: { $type: 'decimal', value: 1 } } }, ARGUMENT, 'headers.a.places', /0 to 255/],
  [{ headers: { a: { $type: 'bytes', value: '', more: 1 } } }, ARGUMENT, 'headers.a.more', /wrap a table/],
  [{ headers: { ['x'.repeat(256)]: 1 } }, LIMIT, undefined, /255/],
  [{ headers: { a: JSON.parse('['.repeat(32) + ']'.repeat(32)) } }, LIMIT, undefined, /limit of 32/],
  [{ headers: { a: 'x'.repeat(66_000) } }, LIMIT, 'headers', /65536/],
];

it('refuses a bad message by field and remedy, exactly as checkMessage does', async () => {
  const api = await startApi();
  for (const [fault, code, field, detail] of BAD_MESSAGES) {
    const message = { queue: 'q', ...fault };
    const answer = await api.call('POST', '/v1/messages', message);
    expect(answer, JSON.stringify(fault).slice(0, 80)).toMatchObject(refusal(400, code, field, detail));
    const { type: _type, title: _title, ...problem } = answer.body;
    expect(() => checkMessage(message, START)).toThrow(expect.objectContaining({ problem }));
  }
  expect(await api.broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
  expect(() => checkMessage({ queue: 'q', key: 'k', delay: '1h', at: undefined }, START)).not.toThrow();
});

it('refuses, in the process, values that JSON could not have carried', () => {
  const cycle = {};
  cycle.self = cycle;
  for (const headers of [{ a: new Date() }, { a: Buffer.alloc(1) }, { a: 1n }, { a: Number.NaN }, cycle, new Map()]) {
    expect(() => checkMessage({ queue: 'q', headers }, START)).toThrow(/^headers/);
  }
});

it('refuses bad input to the other operations', async () => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  const message = { queue: 'q' };
  for (const [route, input, code, field, detail] of [
    ['POST /v1/messages', [message], ARGUMENT, undefined, /must be an object, not an array/],
    ['POST /v1/messages', 'null', ARGUMENT, undefined, /not null/],
    ['POST /v1/messages/batch', {}, ARGUMENT, 'messages', /missing/],
    ['POST /v1/messages/batch', { messages: [message, 5] }, ARGUMENT, 'messages[1]', /an object/],
    ['POST /v1/messages/batch', { messages: [], import: { id: 'i' } }, ARGUMENT, 'import.offset', /missing/],
    ['PATCH /v1/keys/k', {}, ARGUMENT, 'delay', /missing/],
    ['PATCH /v1/keys/k', { delay: 1, body: 'new' }, ARGUMENT, 'body', /not a known field/],
    ['DELETE /v1/keys/k', { force: true }, ARGUMENT, 'force', /takes no fields/],

    ['GET /v1/messages?prefix=a', undefined, ARGUMENT, 'prefix', /keyPrefix/],
    ['GET /v1/messages?queue=a&queue=b', undefined, ARGUMENT, 'queue', /twice/],
    ['GET /v1/messages?queue=a&exchange=b', undefined, ARGUMENT, 'exchange', /one lane/],
    ['GET /v1/messages?limit=1e2', undefined, ARGUMENT, 'limit', /whole number/],
    ['GET /v1/messages?limit=1001', undefined, LIMIT, 'limit', /1000/],
    ['GET /v1/messages?cursor=made-up', undefined, ARGUMENT, undefined, /cursor/],
    ['GET /v1/messages?dueFrom=1893456000', undefined, TIME, 'dueFrom', /epoch seconds/],
    ['GET /v1/messages?dueFrom=2030-01-01T00:00:00+08:00', undefined, TIME, 'dueFrom', /%2B/],
    ['GET /v1/messages?queue=%ff', undefined, 'bad-request', undefined, /UTF-8/],
    ['GET /v1/keys/100%', undefined, 'bad-request', undefined, /%25/],
    ['GET /v1/keys/%ff', undefined, 'bad-request', undefined, /UTF-8/],
    ['GET /v1/stats?queue=q', undefined, ARGUMENT, 'queue', /takes no fields/],
    ['GET /v1/stats?vhost=', undefined, ARGUMENT, 'vhost', /empty/],
    ['POST /v1/queues/q/receive?wait=5s', undefined, ARGUMENT, 'wait', /go in the JSON/],

    ['GET /v1/messages?prefix=a', undefined, ARGUMENT, 'prefix', /did you mean keyPrefix/],
    [`DELETE /v1/keys/${'k'.repeat(256)}`, undefined, LIMIT, 'key', /^key: .*255/],
    [`GET /v1/messages/${'i'.repeat(256)}`, undefined, LIMIT, 'id', /^id: .*255/],

    ['PUT /v1/queues/r', { arguments: { 'x-max-length': '5' } }, ARGUMENT, undefined, /x-max-length/],
    ['POST /v1/queues/q/receive', { max: 0 }, ARGUMENT, 'max', /1 to 1000/],
    ['POST /v1/queues/q/receive', { wait: '61s' }, LIMIT, 'wait', /limit of 1m/],
    ['POST /v1/queues/q/receive', { lease: '13h' }, LIMIT, 'lease', /12h/],
    ['POST /v1/queues/q/receive', { lease: 0 }, ARGUMENT, 'lease', /more than 0/],
    ['POST /v1/queues/q/ack', { receipt: 'r' }, ARGUMENT, 'receipt', /did you mean receipts/],
    ['POST /v1/queues/q/ack', {}, ARGUMENT, 'receipts', /missing/],
    ['POST /v1/queues/q/nack', { receipts: ['r'], delay: 1, deadLetter: true }, ARGUMENT, 'deadLetter', /either/],

    ['POST /v1/messages', { queue: 'q', level: 19 }, TIME, 'level', /1 to 18/],
    ['POST /v1/jobs', { action: 'reschedule', filter: {}, level: 19 }, TIME, 'level', /1 to 18/],
    ['POST /v1/jobs', { action: 'drop' }, ARGUMENT, 'action', /cancel, release, reschedule, redrive/],
    ['POST /v1/jobs', { action: 'cancel' }, ARGUMENT, 'filter', /missing/],
    ['POST /v1/jobs', { action: 'cancel', filter: { qeue: 'q' } }, ARGUMENT, 'filter.qeue', /did you mean queue/],
    ['POST /v1/jobs', { action: 'cancel', filter: { keyPrefix: '' } }, ARGUMENT, 'filter.keyPrefix', /empty/],
    ['POST /v1/jobs', { action: 'cancel', filter: {}, delay: 1 }, ARGUMENT, 'delay', /not a known field/],
    ['POST /v1/jobs', { action: 'reschedule', filter: {} }, ARGUMENT, 'delay', /missing/],

    ['PUT /v1/schedules/s', { message }, ARGUMENT, 'cron', /missing/],
    ['PUT /v1/schedules/s', { message, cron: '* * * * *' }, ARGUMENT, 'timezone', /missing/],
    ['PUT /v1/schedules/s', { message, cron: '* * * * *', every: '1h' }, ARGUMENT, 'every', /one of the two/],
    ['PUT /v1/schedules/s', { message, cron: 'often', timezone: 'UTC' }, TIME, undefined, /often/],
    ['PUT /v1/schedules/s', { message, every: '1h', start: START + 1, end: START }, ARGUMENT, 'end', /before start/],
    ['PUT /v1/schedules/s', { message: { ...message, delay: 1 }, every: '1h' }, ARGUMENT, 'message.delay', /known/],
  ]) {
    const answer = await api.call(...route.split(' '), input);
    expect.soft(answer, `${route} ${JSON.stringify(input)}`).toMatchObject(refusal(400, code, field, detail));
  }
});

it('refuses what is not JSON in UTF-8', async () => {
  const api = await startApi();
  const send = (body, headers) => api.call('POST', '/v1/messages', body, { headers });
  const good = '{"queue":"q"}';
  for (const type of ['application/x-www-form-urlencoded', 'text/plain', 'application/json; charset=gbk', 'json']) {
    const answer = await send(good, { 'content-type': type });
    expect(answer).toMatchObject(refusal(415, 'bad-request', undefined, /Content-Type: application\/json/));
  }
  expect(await send(good, { 'content-encoding': 'gzip' })).toMatchObject(refusal(415, 'bad-request'));
  const latin1 = Buffer.from('{"queue":"q","body":"é"}', 'latin1');
  expect(await send(latin1)).toMatchObject(refusal(400, 'bad-request', undefined, /not UTF-8/));
  expect(await send('\u001b[2J')).toMatchObject(
    refusal(400, 'bad-request', undefined, /^the request is not JSON[ -~]+$/),
  );
  expect(await send(`\ufeff${good}`, { 'content-type': 'Application/JSON; charset=UTF-8' })).toMatchObject({
    status: 201,
  });
  expect(await api.call('PUT', '/v1/queues/q', '', { headers: { 'content-type': 'text/plain' } })).toMatchObject({
    status: 200,
  });
});

it('names the limit that a large request is over', async () => {
  const api = await startApi();
  const tooLarge = (field, detail) => refusal(413, LIMIT, field, detail);
  const batch = (count, body) =>
    api.call('POST', '/v1/messages/batch', { messages: Array(count).fill({ queue: 'q', body }) });
  expect(await batch(1, 'x'.repeat((16 << 20) + 1))).toMatchObject(tooLarge('messages[0].body', /16777216/));
  expect(await batch(5, 'x'.repeat(13 << 20))).toMatchObject(tooLarge('messages', /67108864/));
  expect(await batch(10_001)).toMatchObject(tooLarge('messages', /10000/));
  expect(await api.call('POST', '/v1/messages', `[${'{},'.repeat(1_000_000)}{}]`)).toMatchObject(
    tooLarge(undefined, /values/),
  );

  const spaces = ' '.repeat((1 << 20) + 1);
  expect(await api.call('PUT', '/v1/queues/q', spaces)).toMatchObject(tooLarge(undefined, /1048576 bytes/));
  const chunked = { body: new Blob([spaces]).stream(), duplex: 'half' };
  expect(await api.call('PUT', '/v1/queues/q', undefined, chunked)).toMatchObject(tooLarge(undefined, /1048576 bytes/));
});
