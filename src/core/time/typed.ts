import { Refusal } from '../errors.ts';

/** Checked before any pattern runs, which bounds the work of them all. */
const TEXT_CHARS_MAX = 128;
/** Leaves room for the cause and the remedy in an AMQP reply text, which holds 255 bytes. */
const QUOTE_BYTES_MAX = 40;

const FULL_WIDTH = /[\uff01-\uff5e]/g;
const FULL_WIDTH_SHIFT = 0xfee0;
const INVISIBLE = /[\p{C}\p{Zl}\p{Zp}]/u;

/** Shows what was typed, shortened, and with nothing in it that a terminal would act on. */
export function quote(input: string | number): string {
  if (typeof input === 'number') return String(input);
  let shown = '';
  for (const char of input) {
    const piece = INVISIBLE.test(char) ? `\\u{${char.codePointAt(0)?.toString(16)}}` : char;
    if (Buffer.byteLength(shown + piece) > QUOTE_BYTES_MAX) return `"${shown}..."`;
    shown += piece;
  }
  return `"${shown}"`;
}

/** `complaint` continues a sentence whose subject is the input. */
export function invalidTime(input: string | number, complaint: string): Refusal {
  return new Refusal('invalid-time', `${quote(input)} ${complaint}`);
}

/**
 * Evens out spaces, and the full-width digits and signs of CJK keyboards.
 * NFKC would do that too, but it also turns "10²" into "102".
 */
export function tidy(input: string): string {
  if (input.length > TEXT_CHARS_MAX) throw invalidTime(input, `is longer than ${TEXT_CHARS_MAX} characters`);
  return input
    .replace(FULL_WIDTH, (char) => String.fromCharCode(char.charCodeAt(0) - FULL_WIDTH_SHIFT))
    .replaceAll('\u2212', '-')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The hot path: the value of a string of up to 15 digits, which a double holds exactly. */
export function valueOfDigits(text: string): number | undefined {
  if (text.length === 0 || text.length > 15) return undefined;
  let value = 0;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  return value;
}
