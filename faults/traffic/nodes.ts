import type { ServerProcess } from '../../bench/servers/server-process.ts';
import { parseLogLine, type TarryAddress, tarryReady } from '../../bench/servers/tarry.ts';

/** A broker's ports on loopback. Without the last two, their clients rest. */
export interface Endpoints {
  readonly amqpPort: number;
  readonly httpPort: number;
  readonly rocketmqPort?: number | undefined;
  readonly aliyunPort?: number | undefined;
}

/** Flags for `tarry serve` that open every port which the traffic uses. */
export const TRAFFIC_ARGS: readonly string[] = ['--rocketmq-port', '0', '--aliyun-port', '0'];

/** Waits until a broker that has just been spawned is ready. */
export async function endpointsOf(server: ServerProcess, signal?: AbortSignal): Promise<TarryAddress & Endpoints> {
  let optional = {};
  server.onLine((text) => {
    if (!text.includes('"ready"')) return;
    const { msg, rocketmqPort, aliyunPort } = parseLogLine(text);
    if (msg === 'ready') optional = { rocketmqPort, aliyunPort };
  });
  const address = await tarryReady(server, signal);
  return { ...address, ...optional };
}
