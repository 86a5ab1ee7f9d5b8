import { randomInt } from 'node:crypto';
import { constants, type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { Corrupt } from '../lists/medium.ts';
import { putHead, readHead } from './committer.ts';
import { makeDirectories, writeFormat } from './directory.ts';
import { syncDirectory, writeAll } from './files.ts';
import { IndexDb } from './index-db.ts';
import { Journal } from './journal.ts';
import { fileNameOf } from './segment.ts';
import type { Piece } from './snapshot.ts';

/** Far more than a broker numbers between a backup and its loss. */
const SKIPPED_SEQS_MIN = 2 ** 36;

export const seqsToSkip = (): number => randomInt(SKIPPED_SEQS_MIN, 16 * SKIPPED_SEQS_MIN);

/** Makes a store from the pieces of a snapshot, in a directory that holds none. */
export async function rebuild(path: string, pieces: AsyncIterable<Piece>): Promise<void> {
  await makeDirectories(path);
  const index = await IndexDb.open(join(path, 'index'), { create: true });
  let file: FileHandle | undefined;
  try {
    for await (const piece of pieces) {
      if (piece.kind === 'records') {
        const batch = index.newBatch();
        for (const { key, value } of piece.rows) batch.put(key, (copy) => copy.raw(value.bytes, value.at, value.end));
        await index.write(batch);
        continue;
      }
      if (!file || piece.offset === 0) {
        await file?.datasync();
        await file?.close();
        file = await open(join(path, 'bodies', fileNameOf(piece.file)), constants.O_WRONLY | constants.O_CREAT);
      }
      await writeAll(file, [piece.bytes], piece.offset);
    }
    await file?.datasync();
    await skipSeqs(index);
  } finally {
    await file?.close();
    await index.close();
  }
  await syncDirectory(join(path, 'bodies'));
  await Journal.create(join(path, 'journal'));
  await writeFormat(path);
}

/** Clients still hold the ids of messages that came after the snapshot. Those must not come to name other messages. */
async function skipSeqs(index: IndexDb): Promise<void> {
  const head = await readHead(index);
  if (!head) throw new Corrupt('the index is empty');
  head.nextSeq += seqsToSkip();
  const batch = index.newBatch();
  putHead(batch, head);
  await index.write(batch);
}
