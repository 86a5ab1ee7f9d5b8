import type { Pair } from './pair.ts';
import type { FaultProxy } from './proxy.ts';

const COMMIT = Buffer.from('Q\0\0\0\x0bcommit\0', 'latin1');

/**
 * Waits for the next transaction on PostgreSQL's wire that has written `marker`, and resolves with its connection.
 *
 *   before   the write has arrived, and the COMMIT is lost, so the transaction keeps its locks
 *   after    the COMMIT has been carried out, and its answer is lost
 *   late     the write and the COMMIT are held back until the proxy is mended
 */
export function trapCommit(proxy: FaultProxy, when: 'before' | 'after' | 'late', marker = ''): Promise<Pair> {
  const marked = new WeakSet<Pair>();
  return new Promise((spring) => {
    proxy.onRequest = (chunk, pair) => {
      if (chunk.includes(marker)) marked.add(pair);
      if (!marked.has(pair) || !chunk.includes(COMMIT)) return;
      proxy.onRequest = undefined;
      if (when === 'after') {
        pair.lose('answers');
        // The answer to the write may come first.
        pair.onAnswer = (answer) => answer.includes('COMMIT\0') && spring(pair);
        return;
      }
      if (when === 'late') pair.hold();
      else {
        pair.server.write(chunk.subarray(0, chunk.indexOf(COMMIT)));
        pair.lose('both');
      }
      spring(pair);
    };
  });
}
