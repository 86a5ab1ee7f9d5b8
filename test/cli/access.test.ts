import { expect, it } from 'vitest';
import { httpUrl } from './run.ts';
import { openShell } from './shell.ts';

const as = (broker, login, env) => ({ env: { TARRY_URL: httpUrl(broker, login), ...env } });

it('adds a user whose password comes from stdin or a variable, and who logs in with one', async () => {
  const { broker, ok, run, json } = await openShell();
  const password = ' p@ss/%41 ';
  await ok('users add ann --role monitoring --grant-all', { input: `${password}\r\n` });
  const ann = as(broker, 'ann', { TARRY_PASSWORD: password });
  expect(await json('whoami', ann)).toEqual({ user: 'ann', roles: ['monitoring'], vhosts: ['/'] });
  await ok('send --queue orders x', ann);
  expect(await run('users', ann)).toMatchObject({ code: 5 });
  expect(await run('whoami', as(broker, 'ann'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('TARRY_PASSWORD'),
  });

  await ok('users password ann --password-env NEXT', as(broker, undefined, { NEXT: 'second' }));
  expect(await run('whoami', ann)).toMatchObject({ code: 5 });
  expect(await ok('whoami', as(broker, 'ann:second'))).toContain('monitoring');
  await ok('users roles ann --none');
  expect(await ok('users')).toMatch(/^ann +yes +none$/m);
  expect(await run('users delete ann')).toMatchObject({ code: 6 });
  await ok('users delete ann --yes');
  expect((await json('users')).users).toMatchObject([{ name: 'guest' }]);
});

it('takes one secret alike from a variable, from stdin and for a login', async () => {
  const { broker, ok, run } = await openShell();
  const secret = 'pässe\r\n\r\n';
  await ok('users add ann --password-env SECRET', as(broker, undefined, { SECRET: secret }));
  await ok('users add bob', { input: Buffer.from(`\ufeff${secret}`, 'utf16le') });
  expect(await ok('whoami', as(broker, 'ann', { TARRY_PASSWORD: 'pässe' }))).toContain('ann');
  expect(await ok('whoami', as(broker, 'bob', { TARRY_PASSWORD: secret }))).toContain('bob');
  expect((await run('users add a:b', { input: 'x \n' })).stderr).toMatch(/ends with a space.*with a colon/s);
});

it('changes no user after a slip', async () => {
  const { run, json } = await openShell();
  const before = await json('users');
  for (const [line, input, code, complaint] of [
    ['users add guest', 'x', 1, 'exists already'],
    ['users add ann', '', 2, 'stdin is empty'],
    ['users add ann', 'a\nb\n', 2, 'one line'],
    ['users add ann --password-env s3cret', '', 2, 'name of a variable'],
    ['users add ann --grant-all --vhost shpo', 'x', 3, 'shpo'],
    ['users password gust', 'x', 3, 'gust'],
    ['users roles gust --role monitoring', '', 3, 'gust'],
    ['users roles guest', '', 2, '--none'],
    ['users add ann', Buffer.from('s3cretä', 'latin1'), 2, 'not UTF-8'],
    ['users roles guest --role administrator --vhost /', '', 2, 'roles hold in every vhost'],
    ['users delete guest --yes --vhost /', '', 2, 'tarry permissions delete'],
    ['tokens create --vhost /', '', 2, 'all that its user may'],
    ['tokens create --expires-in 90', '', 2, 'as in 90d'],
    ['permissions --vhost shpo', '', 3, 'shpo'],
  ]) {
    const ended = await run(line, { input });
    expect(ended, line).toMatchObject({ code, stderr: expect.stringContaining(complaint) });
    expect(ended.stderr).not.toContain('s3cret');
  }
  expect(await json('users')).toEqual(before);
});

it('asks for a password on a terminal, and does not show it', async () => {
  const { broker, start } = await openShell();
  const type = async (line, question, keys, options) => {
    const command = start(line, { terminal: true, ...options });
    await command.printed(question);
    command.stdin.write(keys);
    const ended = await command.ended;
    expect(ended.stdout + ended.stderr).not.toContain('s3cre');
    return ended;
  };
  expect(await type('users add ann', 'New password of ann: ', 's3cret\rs3cre\r')).toMatchObject({ code: 2 });
  expect(await type('users add ann', 'New password of ann: ', 's3cre\x03')).toMatchObject({ code: 130 });
  expect(await type('users add ann', 'New password of ann: ', 's3crez\x7ft\rs3cret\r')).toMatchObject({ code: 0 });
  expect((await type('whoami', 'Password of ann: ', 's3cret\r', as(broker, 'ann'))).stdout).toMatch(/^User +ann$/m);
});

it('gives an application a vhost, permissions and a token', async () => {
  const { broker, ok, run, json } = await openShell();
  expect(await ok('vhosts add shop')).toBe('Added vhost shop.\n');
  await ok('users add app --no-password');
  await ok("permissions set app --vhost shop --write '^orders$'");
  const permission = { vhost: 'shop', user: 'app', configure: '', write: '^orders$', read: '' };
  expect((await json('permissions --vhost shop')).permissions).toContainEqual(permission);
  expect(await ok('permissions --vhost /')).not.toContain('app');

  const token = await ok('tokens create app --description checkout --expires-in 90d');
  expect(await ok('tokens --timezone UTC')).toMatch(/ app +2030-01-01 00:00:00 +2030-04-01 00:00:00 +checkout\n$/);
  const app = { env: { TARRY_URL: `http://127.0.0.1:${broker.server.httpPort}`, TARRY_TOKEN: token } };
  await ok('send --vhost shop --queue orders --delay 1h x', app);
  expect(await run('send --vhost shop --queue other x', app)).toMatchObject({ code: 5 });
  expect(await json('whoami', as(broker, undefined, { TARRY_TOKEN: token }))).toMatchObject({ user: 'guest' });
  await ok('permissions delete app --vhost shop');
  expect(await run('doctor', app)).toMatchObject({ code: 5, stderr: expect.stringContaining('no vhost') });

  // A token that has leaked can be revoked by its own text.
  expect(await ok(`tokens revoke ${token.trim()}`)).not.toContain(token.trim());
  expect(await run('whoami', app)).toMatchObject({ code: 5 });
  expect((await run('vhosts delete shop')).stderr).toContain('0 queues and 1 message');
  await ok('vhosts delete shop --yes');
  expect(await ok('vhosts')).toBe('/\n');
});

it('imports for a user who may only write to one queue, and sends nothing of a file that names another', async () => {
  const { broker, run, json } = await openShell();
  await broker.addUser('ann', { '/': { write: '^orders$' } });
  const importing = (...queues) => {
    const input = queues.map((queue) => `${JSON.stringify({ queue, delay: '1h', body: 'x' })}\n`).join('');
    return run('import -', { input, ...as(broker, 'ann:ann') });
  };
  expect(await importing('orders', 'other')).toMatchObject({ code: 5, stderr: expect.stringContaining('line 2') });
  expect(await importing('orders')).toMatchObject({ code: 0 });
  expect(await json('list --count')).toEqual({ count: 1 });
});
