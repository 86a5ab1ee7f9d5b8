/* Each request is a root that holds elements of text, and nothing deeper. */
import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as nextTurn } from 'node:timers/promises';
import sax, { type SAXOptions } from 'sax';
import { quote } from '../../core/time/typed.ts';
import { AliyunError } from './errors.ts';

const NAMESPACE = 'http://mq.aliyuncs.com/doc/v1/';
/** Other clients get a turn after each, and the parser checks its own buffers. */
const SLICE_BYTES = 32 << 10;
const ELEMENTS_MAX = 1000;
const ATTRIBUTES_MAX = 16;
const CDATA_END = Buffer.from(']]>');
const CDATA_RULE = 'text cannot hold ]]> unescaped, even in CDATA';
/** Without `strictEntities`, which its types lack, the parser would know HTML's entities too. */
const OPTIONS: SAXOptions & { strictEntities: boolean } = { strictEntities: true, position: false };

const UNWRITABLE = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ESCAPES = Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' });

export type Element = readonly [name: string, text: string];

/** An element is left out if it is undefined, and repeated if it is a list. */
export interface Tree {
  readonly [name: string]: string | number | readonly Tree[] | undefined;
}

/** Line ends stay as they are, against XML's rule: the SDKs write a body's carriage returns unescaped. */
export async function readXml(bytes: Buffer, root: string): Promise<Element[]> {
  if (!isUtf8(bytes)) malformed('it is not UTF-8');
  const elements: Element[] = [];
  // A string that grew by millions of small pieces would take thirty times its size.
  const text = Buffer.allocUnsafe(bytes.length);
  const parser = sax.parser(true, OPTIONS);
  let [depth, roots, attributes, textBytes, sectionsEnd] = [0, 0, 0, 0, 0];
  parser.onerror = ({ message }) => malformed(`${quote(message)}; ${CDATA_RULE}`);
  parser.ondoctype = parser.onsgmldeclaration = () => malformed('it may declare no document type and no entity');
  parser.onattribute = () => {
    if (++attributes > ATTRIBUTES_MAX) malformed(`it has more than ${ATTRIBUTES_MAX} attributes`);
  };
  parser.onopentag = ({ name }) => {
    if (++depth === 1 && (name !== root || ++roots > 1)) malformed(`it must have one root, ${root}`);
    if (depth > 2) malformed(`${quote(name)} is nested too deep; escape < in text`);
    if (elements.length === ELEMENTS_MAX) malformed(`it has more than ${ELEMENTS_MAX} elements`);
  };
  parser.onclosecdata = () => {
    sectionsEnd = bytes.indexOf(CDATA_END, sectionsEnd) + CDATA_END.length;
  };
  parser.onclosetag = (name) => {
    if (depth-- === 2) elements.push([name, text.toString('utf8', 0, textBytes)]);
    textBytes = 0;
  };
  parser.ontext = parser.oncdata = (piece) => {
    if (depth === 2) textBytes += text.write(piece, textBytes);
    else if (piece.trim() !== '') malformed(`it has text outside the elements of ${root}`);
  };

  const decoder = new StringDecoder();
  for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
    if (at > 0) await nextTurn();
    parser.write(decoder.write(bytes.subarray(at, at + SLICE_BYTES)));
  }
  parser.close();
  if (roots === 0) malformed(`it must have one root, ${root}`);
  // The parser lets a stray one pass, and Node's SDK writes one for a body that has it, which would arrive changed.
  if (bytes.includes(CDATA_END, sectionsEnd)) malformed(CDATA_RULE);
  return elements;
}

export function writeXml(root: string, tree: Tree): Buffer {
  return Buffer.from(`<?xml version="1.0" encoding="UTF-8"?><${root} xmlns="${NAMESPACE}">${write(tree)}</${root}>`);
}

/** XML has no form for most control characters, not even an escape. */
export const isWritable = (text: string): boolean => text.search(UNWRITABLE) < 0;

function write(tree: Tree): string {
  let xml = '';
  for (const [name, value] of Object.entries(tree)) {
    if (value === undefined) continue;
    const contents = typeof value === 'object' ? value.map(write) : [escaped(String(value))];
    for (const content of contents) xml += `<${name}>${content}</${name}>`;
  }
  return xml;
}

function escaped(text: string): string {
  // Python's SDK takes an element with no child for a missing one, and then drops the whole answer.
  if (text === '') return '<!---->';
  // For six million ampersands this took 0.3 s, and `replace` 0.8 s or more.
  return ESCAPES.reduce((all, [special, form]) => all.split(special).join(form), text.replace(UNWRITABLE, '\ufffd'));
}

function malformed(why: string): never {
  throw new AliyunError('MalformedXML', `the XML cannot be read: ${why}`);
}
