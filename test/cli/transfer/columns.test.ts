import { expect, test } from 'vitest';
import { startCli } from '../run.ts';
import { dryRun, fileOf, messagesOf, ORDER_FLAGS } from './support.ts';

test.each(['id,created_at,user_id,type', 'ID, Created At ,USER_ID,Type'])(
  'an orders table headed "%s" goes in as it is',
  async (header) => {
    const result = await dryRun(`${header}\n007,2027/3/7 16:21,9,gift\n`, ...ORDER_FLAGS);
    expect(result).toMatchObject({ rows: 1, timezone: 'Asia/Shanghai' });
    expect(result.sample).toEqual([
      {
        line: 2,
        vhost: '/',
        queue: 'timeouts',
        key: 'order:007',
        at: '2027-03-07T08:51:00.000Z',
        body: '{"id":"007","created_at":"2027/3/7 16:21","user_id":"9","type":"gift"}',
        contentType: 'application/json',
      },
    ]);
  },
);

test('every kind of field is read from its column', async () => {
  const header = 'Exchange,routing-key,KEY,Mode,at,Time Zone,body_base64,headers,Priority,TTL,mandatory,type';
  const row = 'events,a.b,k,KEEP,2027-03-07 16:21,Europe/Berlin,AP8=,"{""n"":1}",3,1m,TRUE,gift';
  expect(await messagesOf(`${header}\n${row}`)).toEqual([
    {
      exchange: 'events',
      routingKey: 'a.b',
      key: 'k',
      mode: 'keep',
      at: '2027-03-07T15:21:00.000Z',
      bodyBase64: 'AP8=',
      headers: { n: 1 },
      priority: 3,
      ttl: 60_000,
      mandatory: true,
      type: 'gift',
    },
  ]);
});

test('a plain flag fills only what a row leaves open', async () => {
  const content = 'queue,exchange,key,at,body\nown,,k,,a\n,events,,2027-03-07T00:00Z,b\n,,,,\n,,,,c';
  expect(await messagesOf(content, '--queue', 'q', '--delay', '1s', '--plus', '1s', '--mode', 'keep')).toEqual([
    { queue: 'own', key: 'k', mode: 'keep', delay: 2000, body: 'a' },
    { exchange: 'events', at: '2027-03-07T00:00:01.000Z', body: 'b' },
    { queue: 'q', delay: 2000, body: 'c' },
  ]);
});

test('a mapping beats the columns that it stands in for', async () => {
  const flags = ['--queue', 'q', '--map', 'at=Due On', '--map', 'body=text', '--date-order', 'dmy'];
  expect(await dryRun('due_on,delay,text\n03/04/2027,5,hello', ...flags)).toMatchObject({
    sample: [{ at: '2027-04-02T16:00:00.000Z', body: 'hello' }],
    warnings: ['the column "delay" is not used'],
  });
});

test('templates join columns, and escape them inside JSON', async () => {
  const flags = ['--queue', 'q', '--at', '{timestamp}000', '--key', '\\{u}:{id}', '--body', '{"who":{"n":"{name}"}}'];
  expect(await messagesOf('id,timestamp,name\n7,1804436460,"a ""b"""', ...flags)).toEqual([
    { queue: 'q', key: '{u}:7', at: '2027-03-07T16:21:00.000Z', body: '{"who":{"n":"a \\"b\\""}}' },
  ]);
});

test.each(['kye', 'ky', 'prority', 'Header', 'content_typ'])('the column %s is not dropped silently', async (name) => {
  const content = `queue,delay,body,${name}\nq,1s,b,x`;
  expect((await dryRun(content)).error.message).toMatch(/^line 1, .*looks like .*--map .*--ignore/);
  expect(await dryRun(content, '--ignore', name)).toMatchObject({ code: 0, warnings: [] });
});

test('other unused columns and flags get a warning', async () => {
  expect((await dryRun('queue,delay,body,id,note\nq,1s,b,1,x', '--queue', 'r')).warnings).toEqual([
    'the column "id" is not used',
    'the column "note" is not used',
    expect.stringContaining('--queue has no effect'),
  ]);
});

test.each([
  ['1.23457E+17,2027-03-07,', 'id', /spreadsheet has rounded/],
  ['"1,23457E+17",2027-03-07,', 'id', /spreadsheet has rounded/],
  ['1,2027-03-07,1.23457E+17', 'ref', /rounded.*--ignore/],
  ['#N/A,2027-03-07,', 'id', /spreadsheet's error/],
  [',2027-03-07,', 'id', /has no value/],
  ['NULL,2027-03-07,', 'id', /has no value/],
  ['1,46453.68125,', 'created_at', /date serial.*yyyy-mm-dd/],
  ['1,03/04/2027 10:00,', 'created_at', /ambiguous.*--date-order/],
  ['1,1804436460,', 'created_at', /epoch seconds/],
  ['1,1.80444E+12,', 'created_at', /rounded/],
  ['1,0,', 'created_at', /stands for no time/],
  ['1,,', 'created_at', /has no time/],
  ['1,2027-03-28 02:30,', 'created_at', /skipped by a clock change/],
  [`${'9'.repeat(300)},2027-03-07,`, 'id', /255/],
])('the order %s is refused', async (row, column, cause) => {
  const { error } = await dryRun(`id,created_at,ref\n${row}`, ...ORDER_FLAGS, '--timezone', 'Europe/Berlin');
  expect(error.faults).toEqual([{ line: 2, column, cause: expect.stringMatching(cause) }]);
});

test.each([
  ['queue;delay\nq;1,5h', '', /comma/],
  ['queue;delay\nq;1.500', '', /no unit/],
  ['queue,body\nq,b', '', /has no time/],
  ['delay,body\n1s,b', '', /no queue or exchange/],
  ['queue,at,delay\nq,2027-03-07,1s', '', /one of delay, at and level/],
  ['{"queue":"q","delay":1,"key":{"a":1}}', '', /not text or a number/],
  ['queue,delay\nq,1s', '--key {id}', /column "id", but the columns are "queue", "delay"/],
  ['{"queue":"q","delay":1}', '--key {id}', /column "id"/],
  ['queue,delay\nq,1s', '--key order', /each row would replace/],
  ['queue,t\nq,2027-03-07', '--at {t} --delay 30m', /use --plus/],
  ['queue,t\nq,2027-03-07', '--map t=at', /did you mean at=t/],
  ['queue,delay\nq,1s', '--plus soon', /^--plus: "soon"/],
  ['queue,id\nq,007', '--delay 1s --body {"id":{id}}', /not JSON/],
])('%j with "%s" is refused', async (content, flags, cause) => {
  const result = await dryRun(content, ...flags.split(' ').filter(Boolean));
  expect(result).toMatchObject({ code: 2, error: { message: expect.stringMatching(cause) } });
});

test('people see twenty faults and a count, with no raw control character', async () => {
  const path = await fileOf(`queue,delay,body\n${'q,\u001b[2J,b\n'.repeat(25)}q,1s,b`);
  const { code, stderr } = await startCli(['import', path]).ended;
  expect(code).toBe(2);
  expect(stderr.match(/^line \d+, column delay: /gm)).toHaveLength(20);
  expect(stderr).toContain('... and 5 more\ntarry: 25 of 26 rows cannot be imported, so nothing was sent');
  expect(stderr).not.toContain('\u001b');
});

test('a dry run shows how the file was read', async () => {
  const path = await fileOf('Orders\nid;created_at\n007;2020-03-07 16:21\n');
  const { stdout } = await startCli(['import', path, ...ORDER_FLAGS, '--timezone', '+08:00', '--dry-run']).ended;
  expect(stdout).toContain('1 row (CSV, utf-8, separated by semicolon, header on line 2)');
  expect(stdout).toMatch(/Time zone +\+08:00.*\nDue at once +1 row/);
  expect(stdout).toMatch(/3 +timeouts +order:007 +2020-03-07T08:51:00.000Z/);
});
