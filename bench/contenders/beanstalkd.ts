import { Beanstalk, type Reply } from '../client/beanstalk.ts';
import { nowMs } from '../clock.ts';
import type { Context } from '../measure.ts';
import { sum } from '../process-usage.ts';
import { findProgram, freePorts, LOOPBACK } from '../servers/host.ts';
import { type Launch, Server } from '../servers/server.ts';
import { ServerProcess } from '../servers/server-process.ts';
import { retry } from '../workloads.ts';
import type { BatchClient, WithClient } from './batch-client.ts';
import type { Entrant } from './contender.ts';
import { batchDriver } from './traffic.ts';

const JOB_BYTES_MAX = 1024 * 1024;
const LEASE_SECONDS = 900;
/** A reserve that waits holds up the commands behind it, so only the first of a batch does. */
const RESERVES = {
  steady: ['reserve-with-timeout 1'],
  burst: ['reserve-with-timeout 1', ...Array<string>(999).fill('reserve-with-timeout 0')],
};

interface Address {
  readonly port: number;
  readonly pid: number | undefined;
  readonly version: string;
}

const find = (): string => findProgram('beanstalkd', 'apt-get install beanstalkd');

export const beanstalkd: Entrant = {
  find,
  enter: (context, use) =>
    Server.with(launcher(context), (server) => {
      const withClient: WithClient = (run) =>
        withConnection(server.address.port, context, (sender) =>
          withConnection(server.address.port, context, (receiver) => run(clientOf(sender, receiver))),
        );
      return use({
        ...batchDriver(withClient, () => ({ server: server.address.pid }), context),
        name: `beanstalkd ${server.address.version}`,
        syncs: false,
        can: {},
        server,
        directory: server.directory,
      });
    }),
};

/** With a log, which by default it syncs at most every 50 ms, and not before it answers. */
function launcher(context: Context): Launch<Address> {
  return async ({ directory, own }) => {
    const [port = 0] = await freePorts(1);
    const args = ['-l', LOOPBACK, '-p', port, '-b', directory, '-z', JOB_BYTES_MAX].map(String);
    const { pid } = own(new ServerProcess(find(), args, { detached: true }));
    // It prints nothing when it is ready.
    const stat = await retry(context, () => withConnection(port, context, statsOf));
    return { port, pid, version: stat('version') };
  };
}

function withConnection<T>(port: number, { settings }: Context, use: (beanstalk: Beanstalk) => Promise<T>): Promise<T> {
  // A reserve may rightly take a second.
  const beanstalk = new Beanstalk(port, (settings.patience + 1) * 1000);
  return use(beanstalk).finally(() => beanstalk.close());
}

function clientOf(sender: Beanstalk, receiver: Beanstalk): BatchClient {
  return {
    sending: { batch: 500, calls: 4 },
    receivers: 1,
    delayStepMs: 1000,
    async schedule(messages) {
      const sentMs = nowMs();
      const puts = messages.map(({ body, atMs }) => {
        const delaySeconds = Math.max(0, Math.ceil((atMs - sentMs) / 1000));
        return `put 0 ${delaySeconds} ${LEASE_SECONDS} ${body.length}\r\n${body}`;
      });
      requireAll('INSERTED', await sender.call(puts));
    },
    async receive(flow) {
      const jobs = (await receiver.call(RESERVES[flow])).filter(({ line }) => line !== 'TIMED_OUT');
      requireAll('RESERVED', jobs);
      const deletes = jobs.map(({ line }) => `delete ${line.split(' ')[1]}`);
      return {
        bodies: jobs.map(({ data }) => data),
        ack: async () => requireAll('DELETED', await receiver.call(deletes)),
      };
    },
    async countPending() {
      const stat = await statsOf(sender);
      return sum(['delayed', 'ready', 'reserved'].map((state) => Number(stat(`current-jobs-${state}`))));
    },
  };
}

async function statsOf(beanstalk: Beanstalk): Promise<(name: string) => string> {
  const [reply] = await beanstalk.call(['stats']);
  return (name) => new RegExp(`^${name}: "?([^"\\n]*)`, 'm').exec(reply?.data ?? '')?.[1] ?? '?';
}

function requireAll(word: string, replies: readonly Reply[]): void {
  const other = replies.find(({ line }) => !line.startsWith(word));
  if (other) throw new Error(`beanstalkd answered ${other.line}, not ${word}`);
}
