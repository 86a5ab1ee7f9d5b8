import { expect, test } from 'vitest';
import { dryRun, messagesOf } from './support.ts';

const ROWS = [
  ['queue', 'key', 'delay', 'body'],
  ['orders', '007', '30m', '关闭订单'],
  ['orders', 'b', '1.5h', '"one, two;\n""three"""'],
];
const MESSAGES = [
  { queue: 'orders', key: '007', delay: 1_800_000, body: '关闭订单' },
  { queue: 'orders', key: 'b', delay: 5_400_000, body: 'one, two;\n"three"' },
];
const saved = (delimiter) => ROWS.map((cells) => `${cells.join(delimiter)}\n`).join('');
const CLEAN = saved(',');
const utf16 = (text) => Buffer.from(text, 'utf16le');
const gbk = (text) =>
  Buffer.from(text.replace('关闭订单', Buffer.from('b9d8b1d5b6a9b5a5', 'hex').toString('latin1')), 'latin1');

test.each([
  ['commas', CLEAN],
  ['semicolons', saved(';')],
  ['tabs', saved('\t')],
  ['spaces after the commas', saved(', ')],
  ['a sep= line', `sep=:\n${saved(':')}`],
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['UTF-16', utf16(`\ufeff${saved('\t')}`)],
  ['big-endian UTF-16', utf16(`\ufeff${CLEAN}`).swap16()],
  ['UTF-16 with no mark', utf16(CLEAN)],
  ['GBK', gbk(CLEAN)],
  ['GBK that shows only after the first chunk', gbk(CLEAN.replace('\n', `\n${' '.repeat(70_000)}\n`))],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['no last line break', CLEAN.trimEnd()],
  ['empty rows', `\n,,,\n${CLEAN.replace('\n', '\n\n , ,,\n')},,,\n\n`],
  ['a title', `Timeouts, March\nqueue,orders\n\n${CLEAN}`],
  ['a padded title with an open quote', `"Timeouts;;;\n${saved(';')}`],
  ['headers in any case, padded', CLEAN.replace(/.*/, ' QUEUE ,Key,\u00a0De lay,BODY ')],
  ['padded values', CLEAN.replace('orders,007,30m', ' orders , 007 , 30m ')],
  ['empty columns at the end', CLEAN.replace('body', 'body,,').replace('单', '单,,,,')],
  ['rows that leave out their last empty cells', CLEAN.replace('body', 'body,group,ttl')],
  ['JSON Lines', MESSAGES.map((message) => JSON.stringify(message)).join('\n')],
  ['JSON Lines from Windows', utf16(`\ufeff${MESSAGES.map((each) => `${JSON.stringify(each)}\r\n\r\n`).join('')}`)],
])('a file with %s gives the same messages', async (_, content) => {
  expect(await messagesOf(content)).toEqual(MESSAGES);
});

test('a character that straddles two chunks is whole', async () => {
  const body = `x${'关'.repeat(50_000)}`;
  expect(await messagesOf(`queue,delay,body\nq,1s,${body}`)).toMatchObject([{ body }]);
});

test('a body keeps its spaces and its bare quotes', async () => {
  const messages = await messagesOf('queue\tdelay\tbody\nq\t1s\t{"id":7}\nq\t1s\t 5" disk \nq\t1s\t"a\r\nb"\n');
  expect(messages.map(({ body }) => body)).toEqual(['{"id":7}', ' 5" disk ', 'a\r\nb']);
});

test('another encoding is never taken for GBK, and can be named', async () => {
  const content = Buffer.from('queue,delay,body\nq,1s,ok\nq,1s,M\xfcller gr\xf6\xdfer \x80uro\n', 'latin1');
  expect((await dryRun(content)).error.message).toMatch(/^line 3 .* not utf-8 text.*--encoding/);
  expect((await messagesOf(content, '--encoding', 'windows-1252'))[1].body).toBe('Müller größer €uro');
});

test('faults carry the line that an editor shows', async () => {
  const lines = [
    'Title',
    '',
    'queue,delay,body',
    'q,1s,"a',
    'b',
    'c"',
    '',
    'q,soon,x',
    'q,1,5h,x',
    'q,1s',
    'q,1s,"open',
  ];
  for (const lineEnd of ['\n', '\r\n', '\r']) {
    const { code, error } = await dryRun(lines.join(lineEnd));
    expect(code).toBe(2);
    expect(error.faults).toEqual([
      { line: 8, column: 'delay', cause: expect.stringContaining('"soon" is not a duration') },
      { line: 9, cause: expect.stringContaining('4 cells and the header 3') },
      { line: 10, column: 'body', cause: expect.stringContaining('ends after 2 of 3 cells') },
      { line: 11, cause: expect.stringContaining('a quote is opened and not closed') },
    ]);
  }
});

test('a stray quote does not swallow the rows below it', async () => {
  const { error } = await dryRun('queue,delay,body\nq,1s,"open\nq,1s,b\nq,1s,"c"\n');
  expect(error.faults).toMatchObject([{ line: 2, cause: expect.stringContaining('not closed') }]);
});

test('a header with no known name is found below a title', async () => {
  const messages = await messagesOf('Orders\n\nno;who\n1;Li\n2;Wu\n', '--queue', 'q', '--delay', '1s');
  expect(messages.map(({ body }) => body)).toEqual(['{"no":"1","who":"Li"}', '{"no":"2","who":"Wu"}']);
});

test('a value that looks like a field is not taken for the header', async () => {
  const args = ['item,owner\nlock,Li\nkey,Wu\n', '--queue', 'q', '--delay', '1s'];
  expect((await dryRun(...args)).error.message).toMatch(/line 1 or line 3.*--header-line/);
  expect(await dryRun(...args, '--header-line', '1')).toMatchObject({ rows: 2 });
});

test.each([
  ['no header', '42,2027-03-07 16:21\n43,2027-03-07 16:22\n', /line 1 holds values/],
  ['a workbook', Buffer.from('504b03041400', 'hex'), /workbook.*save/],
  ['a JSON array', '[\n  {"queue": "q"}\n]', /jq -c/],
  ['a line that is not JSON', '{"queue":"q","delay":1}\n{"queue":', /line 2: the line is not JSON/],
  ['a repeated member', '{"queue":"q","delay":1,"Delay":2}', /column Delay: two columns/],
  ['a repeated column', 'queue,delay,queue\nq,1s,r', /line 1, column queue: two columns/],
])('%s is refused with the cause', async (_, content, cause) => {
  expect(await dryRun(content)).toMatchObject({ code: 2, error: { message: expect.stringMatching(cause) } });
});

test('long integers in JSON Lines keep their digits, or are refused', async () => {
  const id = '123456789012345678';
  const lines = `{"queue":"q","delay":1.0,"key":${id},"body": {"id": ${id}, "s": "a \\" }\\\\"}}\n{"id": ${id}}`;
  expect(await messagesOf(lines, '--queue', 'q', '--delay', '1')).toMatchObject([
    { key: id, delay: 1, body: `{"id":${id},"s":"a \\" }\\\\"}` },
    { body: `{"id":${id}}` },
  ]);
  const { error } = await dryRun(`{"queue":"q","delay":1,"headers":{"id":${id}}}`);
  expect(error.faults).toMatchObject([{ column: 'headers', cause: expect.stringContaining('would lose digits') }]);
});
