import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

const COMMIT = Buffer.from('Q\0\0\0\x0bcommit\0', 'latin1');

/** A link to a PostgreSQL server on loopback, which a test can break. */
export async function startProxy(port) {
  const pairs = new Set();
  let state = 'open';
  let trap;
  let statements = 0;

  const server = createServer({ noDelay: true }, (node) => {
    if (state === 'reset') return void node.resetAndDestroy();
    const database = connect({ port, host: '127.0.0.1', noDelay: true });
    const pair = { node, database, silent: state === 'silent', marked: false, onAnswer: undefined };
    pairs.add(pair);
    node.on('data', (chunk) => {
      if (pair.silent) return;
      // A statement starts a chunk, but for a commit, which may share one with its write.
      if ('QP'.includes(String.fromCharCode(chunk[0]))) statements++;
      if (trap && chunk.includes(trap.marker)) pair.marked = true;
      if (trap && pair.marked && chunk.includes(COMMIT)) {
        const { when, spring } = trap;
        trap = undefined;
        if (when === 'before') {
          database.write(chunk.subarray(0, chunk.indexOf(COMMIT)));
          pair.silent = true;
          return spring(pair);
        }
        // The answer to the write may come first.
        pair.onAnswer = (answer) => answer.includes('COMMIT\0') && spring(pair);
      }
      database.write(chunk);
    });
    database.on('data', (chunk) => {
      if (pair.onAnswer) pair.onAnswer(chunk);
      else if (!pair.silent) node.write(chunk);
    });
    for (const [from, to] of [
      [node, database],
      [database, node],
    ]) {
      from.on('error', () => {});
      from.on('close', () => pair.silent || to.end());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const cut = ({ node, database }) => {
    if (!node.destroyed && !node.writableEnded) node.resetAndDestroy();
    node.destroy();
    database.destroy();
  };
  onTestFinished(() => {
    server.close();
    pairs.forEach(cut);
  });
  const atCommit = (when, marker) =>
    new Promise((spring) => {
      trap = { when, marker, spring };
    });

  return {
    port: server.address().port,
    get statements() {
      return statements;
    },
    /** Resets every connection, and new ones too. */
    reset() {
      state = 'reset';
      pairs.forEach(cut);
    },
    /** Neither side hears anything more, not even of a close. */
    silence() {
      state = 'silent';
      for (const pair of pairs) pair.silent = true;
    },
    /** New connections work again. */
    mend() {
      state = 'open';
    },
    /** Resets the connection that writes `marker`, just `before` or `after` its COMMIT is carried out. */
    cutAtCommit: (when, marker) => atCommit(when, marker).then(cut),
    /** Swallows the COMMIT of the transaction that writes `marker`, so that its node goes on holding the lock. */
    holdCommit: (marker) => atCommit('before', marker),
  };
}
