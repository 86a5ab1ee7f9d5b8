/* Node's own codecs, with the same answer at the bound as the others. */
import { gunzipSync, inflateSync } from 'node:zlib';
import { TooLarge } from './too-large.ts';

export function unpackZlib(data: Buffer, bytesMax: number): Buffer {
  return within(bytesMax, inflateSync, data);
}

export function unpackGzip(data: Buffer, bytesMax: number): Buffer {
  return within(bytesMax, gunzipSync, data);
}

function within(bytesMax: number, unpack: typeof inflateSync, data: Buffer): Buffer {
  try {
    return unpack(data, { maxOutputLength: bytesMax });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new TooLarge(bytesMax) : error;
  }
}
