import { randomBytes } from 'node:crypto';
import { connect } from 'node:net';
import { ByteWriter } from '../../src/core/bytes.ts';
import { writeNoise } from '../client/prepared-message.ts';
import { nowMs } from '../clock.ts';
import { LOOPBACK } from '../servers/host.ts';

const SEND = 310;
const LENGTH_BYTES = 4;
const QUEUES = 4;
/** As the AMQP publisher's. */
const WRITE_BYTES = 64 * 1024;

export interface Sending {
  readonly port: number;
  readonly topic: string;
  readonly count: number;
  readonly bodyBytes: number;
  readonly unconfirmedMax: number;
  readonly patienceMs: number;
  readonly signal: AbortSignal;
  delayMs(): number;
}

/** Sends as Apache's Java client does by default: one request for each message, unsigned, with a JSON header. */
export function sendAll(plan: Sending): Promise<{ startMs: number; endMs: number }> {
  const { count, unconfirmedMax, patienceMs, signal } = plan;
  signal.throwIfAborted();
  const socket = connect({ host: LOOPBACK, port: plan.port, noDelay: true, timeout: patienceMs });
  // The socket's own `signal` option never takes its listener off.
  const abort = (): void => void socket.destroy(signal.reason);
  signal.addEventListener('abort', abort);
  const idPrefix = randomBytes(11).toString('hex').toUpperCase();
  let [sent, answered, startMs] = [0, 0, 0];
  let unread: Buffer = Buffer.alloc(0);

  const writeAllowed = (): void => {
    const allowed = Math.min(count, answered + unconfirmedMax);
    while (sent < allowed) {
      const writer = new ByteWriter(2 * WRITE_BYTES);
      while (sent < allowed && writer.length < WRITE_BYTES) writeSend(writer, plan, idPrefix, sent++);
      socket.write(writer.finish());
    }
  };

  const read = (chunk: Buffer): void => {
    const bytes = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    let at = 0;
    while (at + LENGTH_BYTES <= bytes.length) {
      const end = at + LENGTH_BYTES + bytes.readUInt32BE(at);
      if (end > bytes.length) break;
      // The answer to a send has no body.
      const header = bytes.toString('latin1', at + 2 * LENGTH_BYTES, end);
      if (!header.includes('"code":0,')) throw new Error(`the broker answered a send with ${header}`);
      at = end;
      answered++;
    }
    unread = bytes.subarray(at);
  };

  return new Promise<{ startMs: number; endMs: number }>((resolve, reject) => {
    socket.on('error', reject).on('close', () => reject(new Error('the broker closed the connection')));
    socket.on('timeout', () =>
      reject(new Error(`answers stopped at ${answered} of ${count} for ${patienceMs / 1000} s`)),
    );
    socket.on('connect', () => {
      startMs = nowMs();
      writeAllowed();
    });
    socket.on('data', (chunk: Buffer) => {
      try {
        read(chunk);
        if (answered >= count) resolve({ startMs, endMs: nowMs() });
        else writeAllowed();
      } catch (error) {
        reject(error);
      }
    });
  }).finally(() => {
    signal.removeEventListener('abort', abort);
    socket.destroy();
  });
}

/** From a template, so that the generator leaves as much of the machine to the server as AMQP's does. */
function writeSend(writer: ByteWriter, { topic, bodyBytes, delayMs }: Sending, idPrefix: string, number: number): void {
  const id = idPrefix + String(number).padStart(10, '0');
  const properties = `UNIQ_KEY\\u0001${id}\\u0002WAIT\\u0001true\\u0002TIMER_DELAY_MS\\u0001${Math.round(delayMs())}\\u0002`;
  const header =
    `{"code":${SEND},"extFields":{"a":"bench","b":"${topic}","c":"TBW102","d":"${QUEUES}","e":"${number % QUEUES}",` +
    `"f":"0","g":"${Date.now()}","h":"0","i":"${properties}","j":"0","k":"false","m":"false","n":"tarry"},` +
    `"flag":0,"language":"JAVA","opaque":${number},"serializeTypeCurrentRPC":"JSON","version":479}`;
  writer.u32(LENGTH_BYTES + header.length + bodyBytes).u32(header.length);
  const at = writer.reserve(header.length + bodyBytes);
  writer.bytes.write(header, at, 'latin1');
  writeNoise(writer.bytes, at + header.length, bodyBytes);
}
