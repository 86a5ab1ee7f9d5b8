import { STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Problem } from '../api/types.ts';
import { isFromConsole } from './console-cookie.ts';

const CONTENT_TYPE = 'application/problem+json; charset=utf-8';

/** The wait goes into a header, and not into the body. */
export interface ProblemWithWait extends Problem {
  readonly retryAfterSeconds?: number | undefined;
}

/** The headers that tell a client how to get past a failure. */
export function advise(
  reply: FastifyReply,
  { status, retryAfterSeconds = 1 }: Pick<ProblemWithWait, 'status' | 'retryAfterSeconds'>,
): void {
  // The challenge would make a browser put its own password box over the console's form.
  if (status === 401 && !isFromConsole(reply.request.raw))
    reply.header('www-authenticate', 'Basic realm="tarry", charset="UTF-8"');
  if (status === 429 || status === 503) reply.header('retry-after', String(retryAfterSeconds));
}

export function sendProblem(reply: FastifyReply, problem: Problem): void {
  advise(reply, problem);
  reply.code(problem.status).type(CONTENT_TYPE).send(bodyOf(problem));
}

/** For a request so broken or late that there is no reply object. Closes the connection. */
export function endWithProblem(socket: Duplex, problem: Problem): void {
  const body = bodyOf(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    `Content-Type: ${CONTENT_TYPE}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Connection: close',
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}

/** RFC 9457. */
function bodyOf({ status, code, detail, field }: Problem): string {
  return JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, code, detail, field });
}
