import { isAscii } from 'node:buffer';
import { TextDecoder } from 'node:util';
import { refusal } from '../faults.ts';
import type { Source } from './source.ts';

const REMEDY = 'save it as UTF-8, or name its encoding, as in --encoding windows-1252';
/** A zip archive, as .xlsx and .ods are, the older .xls, and gzip. */
const PACKED = /^(?:504b0304|d0cf11e0|1f8b)/;

/** The standard name for one of an encoding's labels. */
export function encodingNamed(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw refusal(`--encoding ${label} is not known; use a name such as utf-8, utf-16le, gbk, big5 or windows-1252`);
  }
}

/** Tells UTF-16, UTF-8 and GBK apart. Any other encoding has to be named. */
export async function encodingOf(source: Source): Promise<string> {
  const start = (await source.read(0)).toString('hex', 0, 4);
  if (PACKED.test(start)) throw refusal(`${source.name} is a workbook or an archive; save or unpack it as CSV`);
  if (/^(?:fffe|..00)/.test(start)) return 'utf-16le';
  if (/^(?:feff|00)/.test(start)) return 'utf-16be';
  for await (const chunk of source.chunks()) {
    if (isAscii(chunk)) continue;
    const sample = await source.read(source.readBytes - chunk.length + chunk.findIndex((byte) => byte > 0x7f));
    return isGbk(sample) ? 'gb18030' : 'utf-8';
  }
  return 'utf-8';
}

/** Without the byte-order mark. A byte that is not of the encoding is refused, never replaced. */
export async function* textOf(source: Source, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of source.chunks()) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw refusal(`line ${await firstBadLine(source, encoding)} of ${source.name} is not ${encoding} text; ${REMEDY}`);
  }
}

export function countLineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

/**
 * Much that is not GBK decodes as it, such as "Müller" in windows-1252, or UTF-8 with one bad byte. But most bytes of
 * Chinese text are in runs of pairs from 0xA1 up, and few of its runs are valid UTF-8.
 */
function isGbk(sample: Buffer): boolean {
  const asUtf8 = new TextDecoder().decode(sample, { stream: true });
  const bad = asUtf8.match(/\ufffd/g)?.length ?? 0;
  const foreign = asUtf8.match(/[\u0080-\uffff]/g)?.length ?? 0;
  if (bad === 0 || bad < foreign / 5 || decodes(sample, 'utf-8') || !decodes(sample, 'gb18030')) return false;
  const bytes = sample.toString('latin1');
  const paired = bytes.match(/(?<![a-z])(?:[\xa1-\xfe]{2})+|(?:[\xa1-\xfe]{2}){2,}/gi)?.join('').length ?? 0;
  return paired > (bytes.match(/[\x80-\xff]/g)?.length ?? 0) / 2;
}

function decodes(sample: Buffer, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(sample, { stream: true });
    return true;
  } catch {
    return false;
  }
}

/** The strict decoder does not say where it failed. */
async function firstBadLine(source: Source, encoding: string): Promise<number> {
  const decoder = new TextDecoder(encoding);
  let line = 1;
  for await (const chunk of source.chunks()) {
    const [good = '', rest] = decoder.decode(chunk, { stream: true }).split('\ufffd', 2);
    line += good.split('\n').length - 1;
    if (rest !== undefined) break;
  }
  return line;
}
