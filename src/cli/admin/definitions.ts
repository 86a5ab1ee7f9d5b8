import type { Definitions, DefinitionsReport, UnsupportedDefinition } from '../../api/admin-types.ts';
import { decodeText } from '../../config/text-file.ts';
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
  let text: string | undefined;
  try {
    text = decodeText(bytes, { fatal: true });
    return JSON.parse(text);
  } catch (error) {
    if (text === undefined) throw usage(`${name} is not text in UTF-8; give the JSON that RabbitMQ exports`);
    if (text.trim() === '') throw usage(`${name} is empty; export the definitions again`);
    // The parser may quote the text, which holds passwords or their hashes.
    const position = / at position (\d+)/.exec(messageOf(error))?.[1];
    const place = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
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
