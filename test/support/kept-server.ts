import { once } from 'node:events';
import { createServer } from 'node:http';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { Server } from '../../bench/servers/server.ts';
import { deferred } from '../../src/core/deferred.ts';

/** A server that lasts until it is removed. */
export async function keep(launch) {
  const started = deferred();
  const unwanted = deferred();
  const gone = Server.with(launch, (server) => {
    started.resolve(server);
    return unwanted.promise;
  });
  const server = await Promise.race([started.promise, gone]);
  return {
    server,
    /** With SIGKILL. */
    kill: () => server.kill(),
    start: () => server.start(),
    remove() {
      unwanted.resolve();
      return gone;
    },
  };
}

/** One server for the whole run. It takes seconds to start, so that waits until a test asks for its address at this desk. */
export async function openDesk(project, name, launch) {
  let launched;
  const desk = createServer(async (_request, response) => {
    launched ??= launch();
    const { address } = await launched.catch((error) => ({ address: { error: error.message } }));
    response.end(JSON.stringify(address));
  }).listen(0, LOOPBACK);
  await once(desk, 'listening');
  project.provide(name, `http://${LOOPBACK}:${desk.address().port}`);
  return async () => {
    desk.close().closeAllConnections();
    await (await launched?.catch(() => {}))?.remove?.();
  };
}

export async function askDesk(url) {
  const address = await (await fetch(url)).json();
  if (address.error) throw new Error(address.error);
  return address;
}
