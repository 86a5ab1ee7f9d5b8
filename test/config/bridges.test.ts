import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { prepareBridges } from '../../src/bridging.ts';
import { loadConfig } from '../../src/config/load.ts';
import { SetupError } from '../../src/core/errors.ts';
import { temporaryDirectory } from '../support/process.ts';

const SECRET = 'hunter2 %/#@';
const HOST = 'amqp://app@127.0.0.1';

async function fileWith(text) {
  const path = join(await temporaryDirectory(), 'file');
  await writeFile(path, text);
  return path;
}

async function load(flags, env = {}) {
  const { config } = await loadConfig({ flags, env });
  await prepareBridges(config);
  return config;
}

it('reads the same from a file, from JSON and from YAML in a variable', async () => {
  const yaml = `007:\n  url: ${HOST}\n  routing-key: 010\n  exchange: x\n  vhost:\n`;
  const expected = [
    {
      name: '007',
      url: HOST,
      options: new Map(Object.entries({ url: HOST, 'routing-key': '010', exchange: 'x', vhost: undefined })),
    },
  ];
  const config = await fileWith(`sinks:\n${yaml.replace(/^/gm, '  ')}`);
  expect((await load({ config })).sinks).toEqual(expected);
  expect((await load({}, { TARRY_SINKS: yaml })).sinks).toEqual(expected);
  const json = JSON.stringify({ '007': { ...Object.fromEntries(expected[0].options), vhost: null } });
  expect((await load({ sinks: json })).sinks).toEqual(expected);
  expect((await load({ config, sinks: 'none' })).sinks).toEqual([]);
});

it('takes a password from an option, a file or a variable', async () => {
  const passwordFile = await fileWith(`${SECRET}\n`);
  const ways = { a: { password: SECRET }, b: { passwordFile }, c: { passwordVariable: 'PW' } };
  for (const way of Object.values(ways)) way.url = HOST;
  const flags = { sinks: JSON.stringify(ways), frontUpstream: HOST, frontUpstreamPasswordFile: passwordFile };
  const { sinks, frontUpstream } = await load(flags, { PW: SECRET });
  const passwords = [...sinks.map(({ url }) => url), frontUpstream].map((url) => new URL(url).password);
  expect(passwords.map(decodeURIComponent)).toEqual(Array(4).fill(SECRET));
});

const URL_WITH = 'amqp://app:hunter2@127.0.0.1';

it.each([
  [{ sinks: `{a: {url: "${URL_WITH}"` }, /--sinks: is neither JSON nor YAML/],
  [{ sinks: URL_WITH }, /--sinks: write each by name/],
  [{ sinks: `{"${URL_WITH}": {}}` }, /is no URL/],
  [{ sinks: `{a: {url: "${HOST}"}, a: {url: "${HOST}"}}` }, /given twice/],
  [{ sinks: '{a: {}}' }, /a: url: is missing/],
  [{ sinks: '{a: {url: "http://app:hunter2@127.0.0.1"}}' }, /must start with amqp:\/\//],
  [{ sinks: '{a: {url: "amqp://app:12/hunter2@127.0.0.1"}}' }, /percent-encode/],
  [{ sinks: `{a: {url: "${URL_WITH}", password: hunter2}}` }, /a: is given two passwords/],
  [{ sinks: `{a: {url: "${HOST}", passwordVariable: hunter2}}` }, /no variable of that name/],
  [{ sinks: `{a: {url: "${HOST}", pasword: hunter2}}` }, /sink "a": unknown option "pasword"; did you mean password/],
  [{ sinks: `{a: {url: "${HOST}", password:hunter2}}` }, /unknown option "password…"/],
  [{ sinks: `a:\n  url: ${HOST}\n  password: #hunter2` }, /single quotes/],
  [{ sinks: `{tarry.front: {url: "${HOST}"}}` }, /reserved/],
  [{ sources: `{a: {url: "${HOST}", queue: q}}` }, /source "a": to: is missing/],
  [{ sources: `{a: {url: "${HOST}", queue: q, to: tarry.front}}` }, /to: .*reserved/],
  [{ frontPort: '5673' }, /--front-port has no effect without --front-upstream/],
  [{ frontPort: '5672', frontUpstream: URL_WITH }, /are both 5672/],
  [{ frontTlsPort: '5673', frontUpstream: URL_WITH }, /without --tls-cert/],
  [{ frontPort: '5673', frontUpstream: URL_WITH, tlsCert: 'c', plainHost: 'none' }, /use --front-tls-port/],
])('refuses %j, and quotes no password', async (flags, words) => {
  const error = await load(flags).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(words);
  expect(error.message).not.toContain('hunter2');
});
