/* A client signs each request, or none. The first that is accepted decides whose the connection is. */
import type { Socket } from 'node:net';
import { GUEST } from '../../core/access/accounts.ts';
import type { Admission } from '../../core/access/connections.ts';
import type { Login } from '../../core/access/login.ts';
import { BadSignature, type Signature } from '../../core/access/signatures.ts';
import type { Broker } from '../../core/broker.ts';
import { Refusal } from '../../core/errors.ts';
import { field, Table } from '../../core/message/table.ts';
import type { Session } from '../../core/session.ts';
import type { Request } from './frames.ts';
import { FRAME_BYTES_MAX } from './limits.ts';

const [KEY_FIELD, SIGNATURE_FIELD] = ['AccessKey', 'Signature'];
const HEARTBEAT_SECONDS = 30;

export interface Identity {
  readonly login: Login;
  readonly accessKeyId: string | undefined;
}

export async function logIn(broker: Broker, request: Request, socket: Socket): Promise<Identity> {
  const signature = signatureOf(request);
  try {
    const login = await broker.logIn(signature ?? { user: GUEST, password: GUEST }, { address: socket.remoteAddress });
    return { login, accessKeyId: signature?.accessKeyId };
  } catch (error) {
    if (signature || !(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `a client with no access key counts as '${GUEST}', and ${error.message}`);
  }
}

export function requireSame({ login, accessKeyId }: Identity, request: Request): void {
  const signature = signatureOf(request);
  if (signature?.accessKeyId !== accessKeyId) {
    const remedy = 'give each client that has a key of its own an instance name of its own';
    throw new Refusal('access-refused', `this connection has logged in with other credentials: ${remedy}`);
  }
  if (signature && !login.hasSigned(signature)) throw new BadSignature(!login.revoked);
}

/** Takes a place among the vhost's connections. */
export function admit(
  broker: Broker,
  { login, accessKeyId }: Identity,
  { socket, request, close }: { socket: Socket; request: Request; close: (reason: string) => void },
): { session: Session; admission: Admission } {
  const session = broker.openSession(login, login.defaultVhost);
  const admission = broker.admit(session, {
    protocol: 'RocketMQ',
    peer: { address: socket.remoteAddress ?? '', port: socket.remotePort ?? 0 },
    local: { address: socket.localAddress ?? '', port: socket.localPort ?? 0 },
    clientProperties: Table.of({
      product: field.text('RocketMQ client'),
      platform: field.text(request.language.slice(0, 32)),
    }),
    tls: 'encrypted' in socket,
    mechanism: accessKeyId === undefined ? 'ANONYMOUS' : 'HMAC-SHA1',
    heartbeatSeconds: HEARTBEAT_SECONDS,
    frameMax: FRAME_BYTES_MAX,
    channelMax: 0,
    close,
  });
  return { session, admission };
}

/** What is signed is the value of every other field, in the order of their names, and then the body. */
function signatureOf({ fields, body }: Request): Signature | undefined {
  const accessKeyId = fields.optional(KEY_FIELD);
  if (!accessKeyId) return undefined;
  let text = '';
  for (const name of fields.names.sort()) if (name !== SIGNATURE_FIELD) text += fields.optional(name) ?? '';
  return { accessKeyId, signature: fields.optional(SIGNATURE_FIELD) ?? '', signed: [text, body] };
}
