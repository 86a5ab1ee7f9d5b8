import type { MessageInput } from '../../api/types.ts';
import { printable } from '../../printable.ts';
import type { Context } from '../command.ts';
import { usage } from '../failure.ts';
import { type FilterFlags, filterOf } from '../flags.ts';
import { jsonLine } from '../output.ts';
import { startProgress } from '../progress.ts';
import { count } from '../words.ts';
import { CSV_HEADER, csvLine } from './csv-writer.ts';
import type { Format } from './read/table.ts';

const PAGE_MESSAGES = 1000;
const WRITE_CHARS = 64 * 1024;

interface ExportFlags extends FilterFlags {
  format?: Format;
  vhost?: string;
}

export async function runExport(context: Context, flags: ExportFlags): Promise<void> {
  const { out, signal, stdout } = context;
  const isCsv = flags.format === 'csv';
  if (isCsv && out.json) throw usage('--json and --format csv do not go together; give one of them');
  const filter = filterOf(flags, context.timezone);
  const client = await context.connect();
  const vhosts = flags.vhost === undefined ? (await client.vhosts({ signal })).toSorted() : [flags.vhost];
  const lineOf = (message: MessageInput & { vhost?: string }): string => {
    if (!isCsv) return `${jsonLine(message)}\n`;
    // CSV has no escapes, so only a file gets its text as it is.
    return `${stdout.isTTY ? printable(csvLine(message)) : csvLine(message)}\r\n`;
  };

  // A bar would be drawn across the lines.
  const progress = stdout.isTTY ? undefined : startProgress(context, { label: 'Exporting' });
  let exported = 0;
  let text = isCsv ? CSV_HEADER : '';
  try {
    for (const vhost of vhosts) {
      for await (const message of client.withVhost(vhost).export(filter, { pageSize: PAGE_MESSAGES, signal })) {
        text += lineOf(vhost === '/' ? message : { vhost, ...message });
        exported++;
        if (text.length < WRITE_CHARS) continue;
        await out.write(text);
        text = '';
        progress?.update(exported);
      }
    }
    await out.write(text);
  } finally {
    progress?.stop();
  }
  if (context.stderr.isTTY) out.note(`Exported ${count(exported, 'message')}.`);
}
