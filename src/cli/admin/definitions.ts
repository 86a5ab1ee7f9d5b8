import { isUtf8 } from 'node:buffer';
import type { Definitions, DefinitionsReport, UnsupportedDefinition } from '../../api/admin-types.ts';
import { messageOf } from '../../core/errors.ts';
import type { Context } from '../command.ts';
import { Failure, usage } from '../failure.ts';
import { readInput } from '../input.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';

/** What the broker takes in one request. */
const FILE_MIB_MAX = 100;

export async function exportDefinitions(context: Context, { vhost }: { vhost?: string }): Promise<void> {
  const definitions = await (await context.connect()).admin.definitions.export({ vhost, signal: context.signal });
  await context.out.result(definitions, JSON.stringify(definitions, null, 2).split('\n'));
}

export async function importDefinitions(
  context: Context,
  { vhost, strict }: { vhost?: string; strict?: boolean },
  path: string,
): Promise<void> {
  const file = await readDefinitions(context, path);
  const report = await (await context.connect()).admin.definitions.import(file, { vhost, signal: context.signal });
  await context.out.result(report, linesOf(report));
  if (strict && report.unsupported.length > 0) {
    const what = count(report.unsupported.length, 'definition');
    throw new Failure('unsupported', `${what} could not be honoured in full; the rest has been imported`);
  }
}

async function readDefinitions(context: Context, path: string): Promise<Definitions> {
  const source = { what: 'the definitions', path: path === '-' ? undefined : path, bytesMax: FILE_MIB_MAX << 20 };
  const bytes = await readInput(context, source);
  const name = source.path ?? 'stdin';
  if (!bytes) throw usage(`${name} is over the limit of ${FILE_MIB_MAX} MiB; import one vhost at a time`);
  // PowerShell's > writes UTF-16.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!isUtf16 && !isUtf8(bytes)) throw usage(`${name} is not text in UTF-8; give the JSON that RabbitMQ exports`);
  try {
    return JSON.parse(bytes.toString(isUtf16 ? 'utf16le' : 'utf8').replace(/^\ufeff/, ''));
  } catch (error) {
    // The parser may quote the text, which holds passwords or their hashes.
    const place = / at position \d+/.exec(messageOf(error))?.[0] ?? '';
    throw usage(`${name} is not JSON${place}; give the file that RabbitMQ or Tarry exports`);
  }
}

function linesOf({ imported, unsupported }: DefinitionsReport): string[] {
  const counts = fields(Object.entries(imported).map(([name, amount]) => [`  ${name}`, count(amount)]));
  const rest = unsupported.length > 0 ? ['', 'Not honoured:', ...unsupported.map(lineOf)] : [];
  return ['Imported:', ...counts, ...rest];
}

function lineOf({ kind, vhost, name, outcome, reason }: UnsupportedDefinition): string {
  const place = vhost === undefined ? '' : ` in vhost ${vhost}`;
  return `  ${kind} ${name}${place} ${outcome === 'skipped' ? 'was skipped' : 'was imported in part'}: ${reason}`;
}
