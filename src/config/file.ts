import { isMap, isNode, LineCounter, parseDocument } from 'yaml';
import { SetupError } from '../core/errors.ts';
import { folded, nearest } from '../core/spelling.ts';
import { quote } from '../core/time/typed.ts';
import { SETTINGS, type Setting } from './settings.ts';
import type { Given, Source } from './source.ts';
import { type NamedFile, readText } from './text-file.ts';
import { isBlank, nestedValue, rawValue } from './yaml.ts';

const QUOTE_IT = "write it as in adminPassword: 'in single quotes'";

export async function readConfigFile(file: NamedFile): Promise<Source> {
  return parseSettings(file.path, evenWhitespace(await readText(file)));
}

/** The parser takes neither a lone CR for a line break, nor the no-break spaces of a web page for layout. */
function evenWhitespace(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/^[ \u00a0-]+|:\u00a0/gm, (layout) => layout.replaceAll('\u00a0', ' '));
}

function parseSettings(path: string, text: string): Source {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const placeOf = (offset: number): string => `${path} line ${lineCounter.linePos(offset).line}`;
  const lineOf = (offset: number): string => text.split('\n')[lineCounter.linePos(offset).line - 1] ?? '';
  const [problem] = [...document.errors, ...document.warnings];
  if (problem !== undefined) {
    // The parser quotes what it stopped at.
    const detail = /password/i.test(lineOf(problem.pos[0])) ? QUOTE_IT : problem.message;
    const cause = problem.code === 'MULTIPLE_DOCS' ? 'a second document starts here; keep one' : detail;
    throw new SetupError(`${placeOf(problem.pos[0])}: invalid YAML: ${cause}`);
  }
  const source = new Map<Setting, Given>();
  if (isBlank(document.contents)) return source;
  if (!isMap(document.contents)) throw new SetupError(`${path}: write one setting a line, as in "amqpPort: 5672"`);
  for (const { key, value } of document.contents.items) {
    const offset = isNode(key) ? key.range[0] : 0;
    const place = placeOf(offset);
    const setting = settingNamed(String(key), place);
    const origin = `${place}, ${key}`;
    if (isBlank(value)) {
      // A generated password may begin as a comment or an anchor does.
      if (setting.secret && /^[^:]*:\s+[#&]\S/.test(lineOf(offset))) {
        throw new SetupError(`${origin}: YAML reads no value here; ${QUOTE_IT}`);
      }
      continue;
    }
    const earlier = source.get(setting);
    if (earlier !== undefined) throw new SetupError(`${origin}: already set at ${earlier.origin}; keep one`);
    source.set(setting, { raw: (setting.nested ? nestedValue : rawValue)(value, document, origin), origin });
  }
  return source;
}

function settingNamed(name: string, place: string): Setting {
  const settings: Setting[] = Object.values(SETTINGS);
  const setting = settings.find(({ key }) => folded(key) === folded(name));
  if (setting !== undefined) return setting;
  const keys = settings.map(({ key }) => key);
  const meant = nearest(name, keys);
  const remedy = meant === undefined ? `the settings are ${keys.join(', ')}` : `did you mean ${meant}?`;
  // A value that has slipped into a key may be a password, or a URL with one.
  const shown = name.replace(/(:\/\/|password[^\w-]).*/is, '$1…');
  throw new SetupError(`${place}: unknown setting ${quote(shown)}; ${remedy}`);
}
