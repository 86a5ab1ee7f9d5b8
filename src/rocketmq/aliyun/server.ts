/* Alibaba's HTTP port. Node's SDK takes any answer without an XML error for a success, so every failure has one. */
import { randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { BODY_BYTES_MAX } from '../../core/limits.ts';
import { readBytes } from '../../http/body.ts';
import { type Flight, InFlight } from '../../http/in-flight.ts';
import { lifecycleOf } from '../../http/lifecycle.ts';
import { originOf } from '../../http/login.ts';
import type { Port, PortOptions } from '../port.ts';
import { AliyunError, aliyunErrorOf } from './errors.ts';
import { type Answer, HANDLERS } from './operations.ts';
import { checkDigest, signatureOf } from './signature.ts';
import { Target } from './target.ts';
import { writeXml } from './xml.ts';

const HEADER_BYTES_MAX = 16 << 10;
const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;
/** It outlasts the longest poll, and the 60 s for which the SDKs and common proxies keep an idle connection. */
const IDLE_TIMEOUT_MS = 72_000;
/** The largest body in base64, or Alibaba's largest, 4 MB, with every character escaped. */
const MESSAGE_BYTES_MAX = 2 * BODY_BYTES_MAX;
const HANDLES_BYTES_MAX = 256 << 10;

export function createAliyunPort(options: PortOptions): Port {
  const inFlight = new InFlight();
  const onRequest = (request: IncomingMessage, response: ServerResponse): void =>
    inFlight.run(request, response, (flight) => serve(options, request, response, flight));
  const server = createServer(
    {
      maxHeaderSize: HEADER_BYTES_MAX,
      headersTimeout: HEADERS_TIMEOUT_MS,
      connectionsCheckingInterval: HEADERS_TIMEOUT_MS / 10,
      requestTimeout: REQUEST_TIMEOUT_MS,
      keepAliveTimeout: IDLE_TIMEOUT_MS,
      // Node itself would refuse a request without Host, or with an odd Expect, and not in XML.
      requireHostHeader: false,
    },
    onRequest,
  );
  server.setTimeout(IDLE_TIMEOUT_MS).on('checkExpectation', onRequest).on('clientError', refuseConnection);
  return { server, ...lifecycleOf(server, inFlight, options.log) };
}

async function serve(
  options: PortOptions,
  request: IncomingMessage,
  response: ServerResponse,
  flight: Flight,
): Promise<void> {
  const requestId = newRequestId();
  const report = (err: unknown): void => options.log.error({ err, requestId }, "a request on Alibaba's port failed");
  const { status, xml, giveBack } = await perform(options, request, flight).catch((error: unknown) => {
    const known = aliyunErrorOf(error);
    if (!known) report(error);
    const shown = known ?? new AliyunError('InternalError', "the request failed; the broker's log has the cause");
    return failure(shown, requestId, request.headers.host);
  });
  response.writeHead(status, headersOf(xml, requestId)).end(xml);
  // If that is refused, the leases run out instead.
  if (giveBack && !(await flight.sent)) await giveBack().catch((error) => aliyunErrorOf(error) ?? report(error));
}

/** The body is read only after the login, so that a stranger takes no memory. */
async function perform(options: PortOptions, request: IncomingMessage, flight: Flight): Promise<Answer> {
  const { broker } = options;
  const target = new Target(request.method ?? '', request.url ?? '');
  const login = await broker.logIn(signatureOf(request), originOf(request));
  const body = await readBytes(request, target.operation === 'publish' ? MESSAGE_BYTES_MAX : HANDLES_BYTES_MAX, flight);
  checkDigest(request, body);
  const session = broker.openSession(login, login.defaultVhost);
  return HANDLERS[target.operation]({ ...options, session, target, body, signal: flight.signal });
}

function failure({ status, code, message }: AliyunError, requestId: string, host = 'tarry'): Answer & { xml: Buffer } {
  return { status, xml: writeXml('Error', { Code: code, Message: message, RequestId: requestId, HostId: host }) };
}

function headersOf(xml: Buffer | undefined, requestId: string): Record<string, string | number> {
  return {
    'x-mq-request-id': requestId,
    'x-mq-version': '2015-06-06',
    'cache-control': 'no-store',
    ...(xml && { 'content-type': 'text/xml;charset=utf-8', 'content-length': xml.length }),
  };
}

function refuseConnection({ code }: NodeJS.ErrnoException, socket: Duplex): void {
  if (!socket.writable) return void socket.destroy();
  const requestId = newRequestId();
  const { status, xml } = failure(errorOfConnection(code), requestId);
  const headers = Object.entries({ ...headersOf(xml, requestId), connection: 'close' });
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers.map((pair) => pair.join(': '))];
  socket.end(`${head.join('\r\n')}\r\n\r\n${xml}`, () => socket.destroy());
}

function errorOfConnection(code: string | undefined): AliyunError {
  switch (code) {
    case 'ERR_HTTP_REQUEST_TIMEOUT':
      return new AliyunError('TimeExpired', 'the request did not arrive in time');
    case 'HPE_HEADER_OVERFLOW':
      return new AliyunError('InvalidArgument', `the headers are over ${HEADER_BYTES_MAX} bytes`, 431);
    default:
      return new AliyunError('InvalidRequestURL', 'this port speaks HTTP/1.1, and the request is not that');
  }
}

const newRequestId = (): string => randomBytes(12).toString('hex').toUpperCase();
