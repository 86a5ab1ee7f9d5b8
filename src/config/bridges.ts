/* Sinks, sources and the front's upstream. A URL may hold a password, so no message here quotes one. */
import { KINDS, type KnownKind, kindOf, RABBITMQ } from '../bridges/kinds.ts';
import { type BridgeSettings, Options, within } from '../bridges/options.ts';
import { SetupError } from '../core/errors.ts';
import { NAME_BYTES_MAX } from '../core/limits.ts';
import { readText } from './text-file.ts';
import { looksLikeUrl, oneValue, parseGiven, parsePassword, parsePath, type RawValue } from './values.ts';

const BRIDGES_MAX = 1000;

/** Takes JSON, into which the loader has turned any YAML. Each kind checks its own options when the server starts. */
export function parseBridges(raw: RawValue): BridgeSettings[] {
  const given: Record<string, Record<string, unknown>> = raw === 'none' ? {} : JSON.parse(oneValue(raw));
  if (Object.keys(given).length > BRIDGES_MAX) throw new SetupError(`there may be at most ${BRIDGES_MAX}`);
  return Object.entries(given).map(([name, fields]) => {
    if (name === '' || Buffer.byteLength(name) > NAME_BYTES_MAX || /\p{Cc}/u.test(name) || looksLikeUrl(name))
      throw new SetupError(`a name is 1 to ${NAME_BYTES_MAX} bytes, and is no URL and has no control character`);
    const options = new Map(
      Object.entries(fields).map(([key, value]) => [key, Array.isArray(value) ? value.map(String) : value?.toString()]),
    );
    return within(name, () => {
      // A generated password may begin as a comment or an anchor does.
      if (fields.password === null) throw new SetupError('password: YAML reads no value here; put it in single quotes');
      const url = new Options(options).parsed('url', (text) => parseUrl(text, KINDS));
      if (url === undefined) throw new SetupError('url: is missing; add one, such as amqp://user@host');
      return { name, url, options };
    });
  });
}

export function parseFrontUpstream(raw: RawValue): string {
  return parseUrl(oneValue(raw), [RABBITMQ]);
}

/** Puts the password into the URL, from the option, the file or the variable that has it. */
export async function withOwnPassword(
  bridge: BridgeSettings,
  { origin, env }: { origin: string; env: NodeJS.ProcessEnv },
): Promise<BridgeSettings> {
  const place = `${origin}: ${bridge.name}`;
  const options = new Options(bridge.options);
  const given = within(place, () => ({
    password: options.parsed('password', parsePassword),
    path: options.parsed('passwordFile', parsePath),
    fromVariable: options.parsed('passwordVariable', (name) => {
      const text = env[name];
      if (text === undefined) throw new SetupError('no variable of that name is set; give its name, with no $');
      return parsePassword(text);
    }),
  }));
  const fromFile = given.path && (await readPasswordFile(given.path, `${place}: passwordFile`));
  return {
    ...bridge,
    url: within(place, () => withPassword(bridge.url, [given.password, fromFile, given.fromVariable])),
  };
}

export async function readPasswordFile(path: string, origin: string): Promise<string> {
  return parseGiven({ raw: await readText({ path, origin }), origin: `${origin}: ${path}` }, parsePassword);
}

export function withPassword(text: string, candidates: readonly (string | undefined)[]): string {
  const url = new URL(text);
  const [password, ...others] = candidates.filter((candidate) => candidate !== undefined);
  if (password === undefined) return text;
  if (others.length > 0 || url.password !== '') throw new SetupError('is given two passwords; keep one');
  url.password = encodeURIComponent(password);
  return url.href;
}

function parseUrl(raw: string, kinds: readonly KnownKind[]): string {
  const text = raw.trim();
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const schemes = kinds.flatMap((kind) => kind.schemes.map((scheme) => `${scheme}://`)).join(' or ');
  // A password with a / ? or # in it ends the host early, and would be shown as part of the address.
  if (!url?.host || (url.pathname + url.search + url.hash).includes('@')) {
    const remedy = `write ${kinds[0]?.schemes[0]}://user:password@host:port, and percent-encode any / ? # @ or % in a name or a password`;
    throw new SetupError(`is not a URL; ${remedy}`);
  }
  const kind = kindOf(url);
  if (!kind || !kinds.includes(kind)) throw new SetupError(`must start with ${schemes}`);
  return text;
}
