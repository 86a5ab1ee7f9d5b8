import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startCli, words } from '../../cli/run.ts';
import { openShell } from '../../cli/shell.ts';
import { certificates } from './certificates.ts';

it('talks to a broker that has a private CA, and logs in by certificate', async () => {
  const [{ authority, issue, directory }, other] = [await certificates(), await certificates()];
  const [server, ann] = [issue('server'), issue('ann')];
  const tls = { tlsCert: server.cert, tlsKey: server.key, tlsClientCa: authority.cert, amqpsPort: 0, httpsPort: 0 };
  const { broker, client, ok } = await openShell({ ...tls, tlsClientCerts: 'optional' });
  await ok('users add ann --no-password --grant-all');
  const url = `https://127.0.0.1:${broker.server.httpsPort}`;
  const trusting = { TARRY_URL: url, TARRY_CA_FILE: authority.cert };
  const run = (line, env = trusting) => startCli(words(line), { env }).ended;
  const says = (code, stream, text) => ({ code, [stream]: expect.stringContaining(text) });

  expect(await run(`--ca-file ${authority.cert} whoami`, { TARRY_URL: url })).toMatchObject(says(0, 'stdout', 'guest'));
  expect(await run(`whoami --client-cert ${ann.both}`)).toMatchObject(says(0, 'stdout', 'ann'));
  const asAnn = { ...trusting, TARRY_CLIENT_CERT: ann.cert, TARRY_CLIENT_KEY: ann.key };
  expect(await run('send --queue orders --key k --delay 1h 订单', asAnn)).toMatchObject({ code: 0 });
  expect(await run('show k', asAnn)).toMatchObject(says(0, 'stdout', '订单'));
  expect(await run('cancel k', asAnn)).toMatchObject({ code: 0 });
  const backup = join(directory, 'copy.tarry');
  expect(await run(`backup ${backup}`, asAnn)).toMatchObject(says(5, 'stderr', 'administrator'));
  await client.schedule({ queue: 'orders', delay: '1h', body: 'x'.repeat(4 << 20) });
  expect(await run(`backup ${backup}`)).toMatchObject({ code: 0 });
  expect((await run(`restore ${backup} --data ${join(directory, 'restored')}`)).stdout).toMatch(/scheduled +1\n/);

  const plain = `127.0.0.1:${broker.server.httpPort}`;
  const slips = [
    ['whoami', { TARRY_URL: url }, 4, '--ca-file'],
    [`whoami --ca-file ${other.authority.cert}`, trusting, 4, 'cannot connect'],
    [`whoami --url https://${plain}`, trusting, 4, 'use http://'],
    [`whoami --url http://${plain} --ca-file ${authority.cert}`, {}, 2, 'write https://'],
    [`whoami --ca-file ${authority.key}`, trusting, 2, 'holds no certificate'],
    ['whoami', { ...asAnn, TARRY_CLIENT_KEY: readFileSync(ann.key, 'utf8') }, 2, 'takes the path of a file'],
    [`whoami --client-cert ${ann.cert}`, trusting, 2, 'holds no private key'],
    [`whoami --client-cert ${ann.cert} --client-key ${server.key}`, trusting, 2, "its certificate's"],
  ];
  const ended = await Promise.all(slips.map(([line, env]) => run(line, env)));
  expect(ended).toMatchObject(slips.map(([, , code, text]) => says(code, 'stderr', text)));
});
