import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { SetupError } from '../../core/errors.ts';
import { NAME_BYTES_MAX } from '../../core/limits.ts';

const HASHED = 'sha256:';
const PREFIX_BYTES_MAX = NAME_BYTES_MAX - HASHED.length - 64;

/** Makes Tarry's keys from Redis's members or names, which are any bytes. Users compute these too, so they never change. */
export function keysWith(prefix: string): (name: Buffer) => string {
  const room = NAME_BYTES_MAX - Buffer.byteLength(prefix);
  if (Buffer.byteLength(prefix) > PREFIX_BYTES_MAX)
    throw new SetupError(`the prefix of the keys is longer than ${PREFIX_BYTES_MAX} bytes; give a shorter one`);
  return (name) => {
    const text = name.length <= room && isUtf8(name) ? name.toString() : '';
    const fits = text !== '' && !text.startsWith(HASHED) && !/[\p{Cc}\ufffd]/u.test(text);
    return prefix + (fits ? text : HASHED + hash('sha256', name));
  };
}
