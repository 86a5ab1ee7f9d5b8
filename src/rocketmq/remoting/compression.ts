/* Bodies are kept unpacked, so that every protocol can read them. */
import { unpackLz4 } from '../../codecs/lz4.ts';
import { TooLarge } from '../../codecs/too-large.ts';
import { unpackZlib } from '../../codecs/zlib.ts';
import { unpackZstd } from '../../codecs/zstd.ts';
import { Malformed } from '../../core/bytes.ts';
import { Refusal } from '../../core/errors.ts';
import { DELIVERABLE_BYTES_MAX } from './records.ts';

const COMPRESSED = 1;

const ZLIB = { name: 'zlib', unpack: unpackZlib };
/** By bits 8 to 10 of the system flag, which older clients leave at 0. */
const CODECS = [ZLIB, { name: 'LZ4', unpack: unpackLz4 }, { name: 'Zstandard', unpack: unpackZstd }, ZLIB];

export function isCompressed(systemFlag: number): boolean {
  return (systemFlag & COMPRESSED) !== 0;
}

export function unpack(body: Buffer, systemFlag: number): Buffer {
  const type = (systemFlag >> 8) & 7;
  const codec = CODECS[type];
  if (!codec) throw new Malformed(`there is no compression type ${type}: use zlib, LZ4 or Zstandard`);
  try {
    return codec.unpack(body, DELIVERABLE_BYTES_MAX);
  } catch (error) {
    if (error instanceof TooLarge) throw tooLarge('once it is unpacked, the body');
    throw new Malformed(`the body is marked as ${codec.name}, and is damaged or something else`);
  }
}

export function tooLarge(what: string): Refusal {
  const remedy = 'send a reference to the data instead';
  return new Refusal('limit-exceeded', `${what} is over the limit of ${DELIVERABLE_BYTES_MAX} bytes: ${remedy}`);
}
