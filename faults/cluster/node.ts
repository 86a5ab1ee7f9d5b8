import { LOOPBACK } from '../../bench/servers/host.ts';
import type { ServerProcess } from '../../bench/servers/server-process.ts';
import { parseLogLine, spawnTarry } from '../../bench/servers/tarry.ts';
import { FaultProxy } from '../network/proxy.ts';
import { endpointsOf, TRAFFIC_ARGS } from '../traffic/traffic.ts';

type Endpoints = Awaited<ReturnType<typeof endpointsOf>>;

/** One broker of a cluster. It reaches each database server through a proxy of its own. */
export class Node {
  /** How often it has found itself given up by the others. */
  rejoins = 0;
  /** The last words of each process that ended by itself. */
  readonly deaths: string[] = [];
  readonly #links: ReadonlyMap<number, FaultProxy>;
  #process: ServerProcess | undefined;
  #address: Endpoints | undefined;

  private constructor(links: ReadonlyMap<number, FaultProxy>) {
    this.#links = links;
  }

  static async before(ports: readonly number[]): Promise<Node> {
    const links = new Map<number, FaultProxy>();
    for (const port of ports) links.set(port, await FaultProxy.start({ port }));
    return new Node(links);
  }

  /** Of the latest start. */
  get address(): Endpoints {
    return this.#address as Endpoints;
  }

  linkTo({ port }: { readonly port: number }): FaultProxy {
    return this.#links.get(port) as FaultProxy;
  }

  async start(signal: AbortSignal): Promise<void> {
    const hosts = Array.from(this.#links.values(), ({ port }) => `${LOOPBACK}:${port}`);
    const server = spawnTarry({ store: `postgres://tarry@${hosts.join()}/postgres`, args: TRAFFIC_ARGS });
    this.#process = server;
    let last = '';
    server.onLine((line) => {
      last = line;
      if (parseLogLine(line).msg?.includes('joining again')) this.rejoins++;
    });
    void server.exited.then(() => this.#process === server && this.deaths.push(last));
    this.#address = await endpointsOf(server, signal);
  }

  freeze(): void {
    process.kill(this.address.pid, 'SIGSTOP');
  }

  thaw(): void {
    process.kill(this.address.pid, 'SIGCONT');
  }

  async kill(): Promise<void> {
    const server = this.#process;
    this.#process = undefined;
    await server?.kill();
  }

  async remove(): Promise<void> {
    await this.kill();
    for (const link of this.#links.values()) link.close();
  }
}
