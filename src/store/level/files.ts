import { readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';

/** Makes the names in a directory durable. Syncing a new file does not. */
export async function syncDirectory(path: string): Promise<void> {
  // Windows cannot open a directory, and NTFS journals its names.
  if (process.platform === 'win32') return;
  const directory = await open(path, 'r');
  try {
    await directory.sync();
  } finally {
    await directory.close();
  }
}

/** A write can stop short without an error, as on a disk that has just filled up. The next one then says why. */
export async function writeAll(file: FileHandle, buffers: readonly Buffer[], position: number): Promise<void> {
  let written = (await file.writev(buffers, position)).bytesWritten;
  if (written === buffers.reduce((sum, buffer) => sum + buffer.length, 0)) return;
  const all = Buffer.concat(buffers);
  while (written < all.length) {
    written += (await file.write(all, written, all.length - written, position + written)).bytesWritten;
  }
}

export async function writeFileDurably(path: string, buffers: readonly Buffer[]): Promise<void> {
  const file = await open(path, 'w');
  try {
    await writeAll(file, buffers, 0);
    await file.datasync();
  } finally {
    await file.close();
  }
}

/** Shorter than `length` if the file ends first. */
export async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(length);
  const { bytesRead } = await file.read(buffer, 0, length, position);
  return bytesRead === length ? buffer : buffer.subarray(0, bytesRead);
}

export function readAtOnce(file: FileHandle, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  const bytesRead = readSync(file.fd, buffer, 0, length, position);
  return bytesRead === length ? buffer : buffer.subarray(0, bytesRead);
}
