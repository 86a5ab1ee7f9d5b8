/* A body as people read it. Only its beginning is ever laid out, so its size cannot hold the page up. */
import { bytesOf, type PendingMessage } from '../../../../src/client/index.ts';

export const SHOWN_BYTES_MAX = 64 * 1024;
/** Enough for one line of a list. */
export const PREVIEW_BYTES_MAX = 256;

/** With `bodyBytes`, the body may be only the beginning of that many. */
export type CutBody = Pick<PendingMessage, 'body' | 'bodyBase64' | 'bodyBytes'>;

export interface ShownBody {
  readonly bytes: Uint8Array;
  /** Absent if it is not UTF-8. */
  readonly text: string | undefined;
  readonly wholeBytes: number;
  readonly isCut: boolean;
}

export function shownBodyOf(message: CutBody): ShownBody {
  const given = bytesOf(message);
  const bytes = given.subarray(0, SHOWN_BYTES_MAX);
  const wholeBytes = message.bodyBytes ?? given.length;
  // Streaming holds back a character that the cut has split.
  const decode = (): string => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes, { stream: true });
  const text = message.bodyBase64 === undefined ? decode() : undefined;
  return { bytes, text, wholeBytes, isCut: bytes.length < wholeBytes };
}

const HEX_ROW_BYTES = 16;

export function hexDump(bytes: Uint8Array): string {
  const rows: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += HEX_ROW_BYTES) {
    const row = [...bytes.subarray(offset, offset + HEX_ROW_BYTES)];
    const digits = row.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
    const letters = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '.')).join('');
    rows.push(`${offset.toString(16).padStart(4, '0')}  ${digits.padEnd(HEX_ROW_BYTES * 3 - 1)}  ${letters}`);
  }
  return rows.join('\n');
}

/** A cut body cannot be parsed, so it goes by how it begins. */
export function isJson({ text, isCut }: ShownBody): boolean {
  if (text === undefined || !/^\s*[[{]/.test(text)) return false;
  if (isCut) return /^\s*(\[\s*)?\{\s*"/.test(text);
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
/** Without a bound, the spaces would grow with the square of the depth. */
const INDENTS_MAX = 20;

/** It moves only white space. Parsing and printing would round long numbers, such as ids, and drop repeated names. */
export function indentJson(json: string): string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.max(0, Math.min(depth, INDENTS_MAX)))}`;
  const laidOut = (json.match(JSON_TOKEN) ?? []).map((token) => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (token === '{' || token === '[' || token === ',') return token + newLine();
    if (token === '}' || token === ']') return newLine() + token;
    return token === ':' ? ': ' : token;
  });
  return laidOut.join('');
}
