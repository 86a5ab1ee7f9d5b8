import { lchown, lstat, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { Log } from '../core/log.ts';

/** Under sudo the store would be root's, and the broker that owns the directory could not open it. */
export async function handOver(path: string, { data, log }: { data: string; log: Log }): Promise<void> {
  const { uid, gid } = await stat(data);
  if (process.getuid?.() !== 0 || uid === 0) return;
  try {
    await chownTree(path, uid, gid);
  } catch (error) {
    log.warn(
      {},
      `cannot give the files to the owner of ${data} (${messageOf(error)}); use chown before a broker starts`,
    );
  }
}

/** From the inside out, so that the owner cannot change what is still to come. Node's own walk would follow links. */
async function chownTree(path: string, uid: number, gid: number): Promise<void> {
  if ((await lstat(path)).isDirectory())
    for (const name of await readdir(path)) await chownTree(join(path, name), uid, gid);
  await lchown(path, uid, gid);
}
