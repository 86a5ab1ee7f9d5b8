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
  const idPrefix = randomBytes(12).toString('hex').toUpperCase();
  let [sent, answered, startMs] = [0, 0, 0];
  let unread: Buffer = Buffer.alloc(0);

  const writeAllowed = (): void => {
    const allowed = Math.min(count, answered + unconfirmedMax);
    while (sent < allowed) {
      const writer = new ByteWriter();
      while (sent < allowed && writer.length < WRITE_BYTES) writer.raw(frameOf(plan, idPrefix, sent++));
      socket.write(writer.finish());
    }
  };

  const read = (chunk: Buffer): void => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= LENGTH_BYTES && unread.length >= LENGTH_BYTES + unread.readUInt32BE(0)) {
      // The answer to a send has no body.
      const end = LENGTH_BYTES + unread.readUInt32BE(0);
      const { code, remark } = JSON.parse(unread.toString('utf8', 2 * LENGTH_BYTES, end));
      if (code !== 0) throw new Error(`the broker answered a send with code ${code}: ${remark}`);
      unread = unread.subarray(end);
      answered++;
    }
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

function frameOf({ topic, bodyBytes, delayMs }: Sending, idPrefix: string, number: number): Buffer {
  const id = idPrefix + number.toString(16).padStart(8, '0').toUpperCase();
  const extFields = {
    a: 'bench',
    b: topic,
    c: 'TBW102',
    d: String(QUEUES),
    e: String(number % QUEUES),
    f: '0',
    g: String(Date.now()),
    h: '0',
    i: `UNIQ_KEY\x01${id}\x02WAIT\x01true\x02TIMER_DELAY_MS\x01${Math.round(delayMs())}\x02`,
    j: '0',
    k: 'false',
    m: 'false',
    n: 'tarry',
  };
  const rest = { flag: 0, language: 'JAVA', opaque: number, serializeTypeCurrentRPC: 'JSON', version: 479 };
  const header = JSON.stringify({ code: SEND, extFields, ...rest });
  const frame = Buffer.allocUnsafe(2 * LENGTH_BYTES + header.length + bodyBytes);
  frame.writeUInt32BE(frame.length - LENGTH_BYTES);
  frame.writeUInt32BE(header.length, LENGTH_BYTES);
  frame.write(header, 2 * LENGTH_BYTES, 'latin1');
  writeNoise(frame, frame.length - bodyBytes, bodyBytes);
  return frame;
}
