import { join } from 'node:path';
import { javaCommand, kafkaLaunch, QUICK_START } from '../../bench/servers/kafka.ts';
import { ServerProcess } from '../../bench/servers/server-process.ts';
import { certificatesIn } from './certificates.ts';
import { keep, openDesk } from './kept-server.ts';

const WITNESS = join(import.meta.dirname, 'kafka/Witness.java');
const LOGIN = { user: 'tarry', password: 'kafka-secret' };

/** A Kafka with a plain and a secure listener, and the witness that has Kafka's Java clients. */
async function launch({ directory, own }) {
  const { authority, issue } = certificatesIn(directory);
  const secure = { pem: issue('kafka').both, ...LOGIN };
  const startKafka = await kafkaLaunch(new AbortController().signal, { javaFlags: QUICK_START, secure });
  const witness = own(new ServerProcess(...javaCommand(QUICK_START, WITNESS)));
  const [kafka, witnessUrl] = await Promise.allSettled([
    startKafka({ directory, own }),
    witness.ready((line) => /^listening at (.+)/.exec(line)?.[1]),
  ]);
  for (const { reason } of [kafka, witnessUrl]) if (reason) throw reason;
  return { ...kafka.value, ...LOGIN, ca: authority.cert, witness: witnessUrl.value };
}

export default (project) =>
  openDesk(project, 'kafka', async () => {
    const { server, remove } = await keep(launch);
    return { address: server.address, remove };
  });
