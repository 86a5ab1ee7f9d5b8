import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import type { Config } from '../../src/config/config.ts';
import { type Flags, loadConfig } from '../../src/config/load.ts';
import { SetupError } from '../../src/core/errors.ts';
import { DEFAULT_DELAY_LEVELS_MS } from '../../src/core/time/levels.ts';

const directory = mkdtempSync(join(tmpdir(), 'tarry-config-'));
const path = join(directory, 'tarry.yaml');
afterAll(() => rmSync(directory, { recursive: true }));

interface Input {
  flags?: Flags;
  env?: NodeJS.ProcessEnv;
  file?: string | Buffer;
}

async function load({ flags = {}, env = {}, file }: Input): Promise<Config> {
  if (file !== undefined) writeFileSync(path, file);
  return (await loadConfig({ flags: file === undefined ? flags : { config: path, ...flags }, env })).config;
}

const URL = 'postgres://tarry:hunter2@one,two:5433/shop?schema=timers';

const DEFAULTS: Config = {
  data: './data',
  store: undefined,
  vhostStores: new Map(),
  outbox: undefined,
  sinks: [],
  sources: [],
  frontUpstream: undefined,
  frontUpstreamPassword: undefined,
  frontUpstreamPasswordFile: undefined,
  frontPort: undefined,
  frontTlsPort: undefined,
  rocketmqPort: undefined,
  rocketmqTlsPort: undefined,
  rocketmqAdvertise: undefined,
  aliyunPort: undefined,
  aliyunTlsPort: undefined,
  autoCreateTopics: true,
  diskFreeBytesMin: undefined,
  pauseRelease: false,
  tlsCert: undefined,
  tlsKey: undefined,
  tlsKeyPassword: undefined,
  tlsClientCa: undefined,
  tlsClientCerts: 'required',
  amqpsPort: 5671,
  httpsPort: 15671,
  plainHost: '127.0.0.1',
  adminUser: 'admin',
  adminPassword: undefined,
  adminPasswordFile: undefined,
  host: '127.0.0.1',
  amqpPort: 5672,
  httpPort: 15672,
  vhosts: ['/'],
  delayLevelsMs: DEFAULT_DELAY_LEVELS_MS,
  handshakeTimeoutMs: 10_000,
  logLevel: 'info',
};

describe('sources', () => {
  it('has defaults', async () => {
    expect(await load({})).toEqual(DEFAULTS);
  });

  it('prefers flags to variables, and variables to the file', async () => {
    const config = await load({
      flags: { amqpPort: '1' },
      env: { TARRY_AMQP_PORT: '2', TARRY_HTTP_PORT: '3', TARRY_DATA: '' },
      file: 'amqpPort: 4\nhttpPort: 5\ndata: here',
    });
    expect(config).toEqual({ ...DEFAULTS, amqpPort: 1, httpPort: 3, data: 'here' });
  });

  it('finds the file through TARRY_CONFIG, unless --config names one', async () => {
    writeFileSync(path, 'amqpPort: 7');
    expect((await load({ env: { TARRY_CONFIG: path } })).amqpPort).toBe(7);
    expect((await load({ env: { TARRY_CONFIG: 'absent.yaml' }, file: 'amqpPort: 8' })).amqpPort).toBe(8);
  });

  it('reads settings from their variables', async () => {
    const env = {
      TARRY_DATA: '~/tarry',
      TARRY_STORE: URL,
      TARRY_VHOST_STORES: `shop=${URL}`,
      TARRY_OUTBOX: 'postgres://app/orders',
      TARRY_HOST: '[::1]',
      TARRY_AMQP_PORT: '0',
      TARRY_HTTP_PORT: '0\r',
      TARRY_VHOSTS: '/test, shop,/test,',
      TARRY_DELAY_LEVELS: '1s 1m',
      TARRY_HANDSHAKE_TIMEOUT: '1.5s',
      TARRY_LOG_LEVEL: 'WARNING',
    };
    expect(await load({ env })).toEqual({
      ...DEFAULTS,
      data: `${homedir()}/tarry`,
      store: URL,
      vhostStores: new Map([['shop', URL]]),
      outbox: 'postgres://app/orders',
      host: '::1',
      amqpPort: 0,
      httpPort: 0,
      vhosts: ['/', '/test', 'shop'],
      delayLevelsMs: [1000, 60_000],
      handshakeTimeoutMs: 1500,
      logLevel: 'warn',
    });
  });

  it('ignores what Kubernetes injects, and warns of a likely slip', async () => {
    const link = 'tcp://10.0.0.1:5672';
    const env = { TARRY_PORT: link, TARRY_AMQP_PORT: link, TARRY_SERVICE_HOST: '10.0.0.1', TARRY_VHOST: 'shop' };
    const { config, warnings } = await loadConfig({ flags: {}, env });
    expect(config).toEqual(DEFAULTS);
    expect(warnings).toEqual(['TARRY_VHOST is not a setting and is ignored; did you mean TARRY_VHOSTS?']);
  });
});

describe('databases', () => {
  it("puts the outbox in the store's database", async () => {
    expect((await load({ flags: { outbox: 'store' }, env: { TARRY_STORE: URL } })).outbox).toBe(URL);
  });

  it('lets a flag turn off what a variable set', async () => {
    const env = { TARRY_STORE: URL, TARRY_VHOST_STORES: `shop=${URL}`, TARRY_OUTBOX: URL };
    expect(await load({ flags: { store: 'embedded', vhostStores: 'none', outbox: 'none' }, env })).toEqual(DEFAULTS);
  });

  it('reads a list of vhost stores from the file', async () => {
    const { vhostStores } = await load({ file: `vhostStores:\n  - a=${URL}\n  - b = postgres://other/db` });
    expect(Object.fromEntries(vhostStores)).toEqual({ a: URL, b: 'postgres://other/db' });
  });

  it.each<[RegExp, Input]>([
    [/^--store: expected a URL/, { flags: { store: 'mysql://u:hunter2@host/db' } }],
    [/^TARRY_OUTBOX: expected a URL/, { env: { TARRY_OUTBOX: 'postgres://u:hunter2#@host/db' } }],
    [/^--outbox: a schema is/, { flags: { outbox: `${URL}-x` } }],
    [/^--outbox: the store is not PostgreSQL/, { flags: { outbox: 'store' } }],
    [/line 1, outbox: takes one value/, { file: `outbox: ["${URL}"]` }],
    [/^--vhost-stores: write each as/, { flags: { vhostStores: URL } }],
    [/^--vhost-stores: .* two stores/, { flags: { vhostStores: `a=${URL} a=${URL}` } }],
    [/^--data and TARRY_STORE name two stores/, { flags: { data: 'here' }, env: { TARRY_STORE: URL } }],
    [/line 1: unknown setting/, { file: `store=${URL}: x` }],
    [/invalid YAML|write one setting/, { file: `store=${URL}` }],
    [/line 1, vhostStores: takes a plain value/, { file: `vhostStores:\n  shop: ${URL}` }],
  ])('shows no password in %s', async (expected, input) => {
    const error = await load(input).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(expected);
    expect(error.message).not.toContain('hunter2');
  });
});

describe('the file', () => {
  const text = '# 商店\namqpPort: 5673\nvhosts:\n  - 商店\n  - 007\ndelayLevels: [500, 5 s]\n';
  const utf16 = (): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le');

  it.each<[string, string | Buffer]>([
    ['plainly', text],
    ['with a byte-order mark', `\ufeff${text}`],
    ['with CRLF', text.replaceAll('\n', '\r\n')],
    ['with CR', text.replaceAll('\n', '\r')],
    ['from a web page', text.replace(/(?<=[:-]) |^ {2}/gm, '\u00a0')],
    ['as UTF-16LE', utf16()],
    ['as UTF-16BE', utf16().swap16()],
    ['with a Latin-1 comment', Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(text)])],
    ['with quotes and dashes', '---\namqp-port: "5673"\nvhosts: 商店, 007\ndelay_levels: 500ms 5s\nhost:\n...\n'],
    ['as JSON', '{"amqp_port": 5673, "vhosts": ["商店", "007"], "delayLevels": "500 5000", "data": null}'],
  ])('is read when saved %s', async (_how, file) => {
    const expected = { ...DEFAULTS, amqpPort: 5673, vhosts: ['/', '商店', '007'], delayLevelsMs: [500, 5000] };
    expect(await load({ file })).toEqual(expected);
  });

  it.each(['', '\ufeff', '# nothing yet\n', '---\n'])('may be empty: %j', async (file) => {
    expect(await load({ file })).toEqual(DEFAULTS);
  });

  it('follows aliases', async () => {
    expect((await load({ file: 'data: &name shop\nvhosts: [*name]' })).vhosts).toEqual(['/', 'shop']);
  });
});

describe('a mistake names its place and cause', () => {
  it.each<[RegExp, Input]>([
    [/^--amqp-port: "70000" is not a port/, { flags: { amqpPort: '70000' } }],
    [/^--rocketmq-advertise: "0.0.0.0" is not an address that a client/, { flags: { rocketmqAdvertise: '0.0.0.0' } }],
    [/^--rocketmq-advertise has no effect without --rocketmq-port/, { flags: { rocketmqAdvertise: 'mq:9876' } }],
    [/^--aliyun-tls-port has no effect without --tls-cert/, { flags: { aliyunTlsPort: '8443' } }],
    [/^--rocketmq-port and --aliyun-port are both 9876/, { flags: { rocketmqPort: '9876', aliyunPort: '9876' } }],
    [/^--data: is empty/, { flags: { data: '' } }],
    [/^--host: "localhost:5672" is not an address/, { flags: { host: 'localhost:5672' } }],
    [/^--host: "5672" is not an address/, { flags: { host: '5672' } }],
    [/^--vhosts: .* longer than 255 bytes/, { flags: { vhosts: '店'.repeat(86) } }],
    [/^--handshake-timeout: "10" is not between/, { flags: { handshakeTimeout: '10' } }],
    [/^--amqp-port and the default of --http-port are both 15672/, { flags: { amqpPort: '15672' } }],
    [/^TARRY_LOG_LEVEL: "\\u\{1b\}\[2J" is not a log level/, { env: { TARRY_LOG_LEVEL: '\x1b[2J' } }],
    [/^TARRY_DELAY_LEVELS: "5M" has M/, { env: { TARRY_DELAY_LEVELS: '1s 5M' } }],
    [
      /^TARRY_CONFIG: cannot read .*absent: there is no such file/,
      { env: { TARRY_CONFIG: join(directory, 'absent') } },
    ],
    [/^--config: cannot read .*: it is a directory/, { flags: { config: directory } }],
    [/^--config: .* limit of 1 MiB/, { file: '#'.repeat(2 ** 20 + 1) }],
    [/^--config: .* not UTF-8/, { file: Buffer.from('data: x', 'utf16le') }],
    [/yaml line 1, data: is not UTF-8/, { file: Buffer.from('data: café', 'latin1') }],
    [/yaml line 2, http-port: "many" is not a port/, { file: 'data: x\nhttp-port: many' }],
    [/yaml line 1, data: .* single quotes/, { file: 'data: "C:\\tarry"' }],
    [/yaml line 1, host: takes one value/, { file: 'host: [a, b]' }],
    [/yaml line 1, vhosts: takes a plain value/, { file: 'vhosts: &self [*self]' }],
    [/yaml line 1: unknown setting "ampqPort"; did you mean amqpPort\?/, { file: 'ampqPort: 1' }],
    [/yaml line 1: unknown setting "vhost"; did you mean vhosts\?/, { file: 'vhost: shop' }],
    [/yaml line 1: unknown setting "cluster"; the settings are data, store/, { file: 'cluster:\n  size: 3' }],
    [/yaml line 2, amqp_port: already set at .* line 1/, { file: 'amqpPort: 1\namqp_port: 2' }],
    [/yaml line 2: invalid YAML: Tabs/, { file: 'vhosts:\n\t- shop' }],
    [/yaml line 2: invalid YAML: a second document/, { file: 'data: a\n---\ndata: b' }],
    [/yaml: write one setting a line/, { file: 'amqpPort=5673' }],
  ])('%s', async (expected, input) => {
    const error = await load(input).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(expected);
    expect(error.message).not.toContain('\n');
  });
});
