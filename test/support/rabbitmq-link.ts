import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';

/** A link on loopback to a RabbitMQ, which a test can break. Given `tls`, a key and certificate, it ends TLS for it. */
export async function startLink({ host, port }, { tls } = {}) {
  const pairs = new Set();
  let state = 'open';
  let trap;

  const accept = (near) => {
    if (state === 'cut') return void near.destroy();
    const far = connect({ host, port, noDelay: true });
    const pair = { near, far, up: state !== 'silent', down: state !== 'silent' };
    pairs.add(pair);
    near.on('data', (chunk) => {
      if (trap && chunk.includes(trap.marker)) {
        pair.down = false;
        trap.spring();
        trap = undefined;
      }
      if (pair.up && !far.write(chunk)) near.pause();
    });
    far.on('data', (chunk) => pair.down && !near.write(chunk) && far.pause());
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('error', () => {});
      from.on('drain', () => to.resume());
      from.on('close', () => pair.up && to.end());
    }
  };
  const server = tls ? createTlsServer({ ...tls, noDelay: true }, accept) : createServer({ noDelay: true }, accept);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const cut = () => {
    state = 'cut';
    for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy();
    pairs.clear();
  };
  onTestFinished(() => {
    server.close();
    cut();
  });
  return {
    port: server.address().port,
    /** Ends every connection, and new ones too. */
    cut,
    /** Neither side hears anything more, not even of a close. */
    silence() {
      state = 'silent';
      for (const pair of pairs) Object.assign(pair, { up: false, down: false });
    },
    /** RabbitMQ hears nothing more on the open connections, and is still heard. */
    holdRequests() {
      for (const pair of pairs) pair.up = false;
    },
    /** New connections work again. */
    mend() {
      state = 'open';
    },
    /** Resolves when `marker` is on its way to RabbitMQ. It arrives, but that connection hears no answer from then on. */
    deafenAt: (marker) =>
      new Promise((spring) => {
        trap = { marker, spring };
      }),
  };
}
