/*
 * Password hashes, in base64:
 *
 *   scrypt                log2 N (1) | r (1) | p (1) | salt (16) | key (32)
 *   sha256, sha512, md5   salt (4) | digest of the salt and the password       as RabbitMQ has them
 */
import { createHash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { Refusal, Unavailable } from '../errors.ts';

export interface PasswordHash {
  readonly algorithm: 'scrypt' | 'sha256' | 'sha512' | 'md5';
  readonly hash: string;
}

const PASSWORD_BYTES_MAX = 1024;
const COST = Buffer.of(15, 8, 1);
const KEY_BYTES = 32;
/** Bounds N * r * p of a hash that is imported, at four times our own. */
const WORK_MAX = 2 ** 20;
const WAITING_MAX = 256;
const LAYOUTS = {
  scrypt: { saltBytes: 19, bytes: 19 + KEY_BYTES },
  sha256: { saltBytes: 4, bytes: 36 },
  sha512: { saltBytes: 4, bytes: 68 },
  md5: { saltBytes: 4, bytes: 20 },
};

let line: Promise<unknown> = Promise.resolve();
let waiting = 0;

export async function hashPassword(password: string): Promise<PasswordHash> {
  if (password === '' || Buffer.byteLength(password) > PASSWORD_BYTES_MAX)
    throw new Refusal('invalid-argument', `a password must have 1 to ${PASSWORD_BYTES_MAX} bytes`);
  const head = newHead();
  return { algorithm: 'scrypt', hash: Buffer.concat([head, await slowKey(head, password)]).toString('base64') };
}

export function rabbitHash(algorithm: 'sha256' | 'sha512' | 'md5', salt: Buffer, password: string): PasswordHash {
  const digest = createHash(algorithm).update(salt).update(password).digest();
  return { algorithm, hash: Buffer.concat([salt, digest]).toString('base64') };
}

/** A failure takes the same time whatever is stored, so that it does not tell which users exist. */
export async function verifyPassword(stored: PasswordHash | undefined, password: string): Promise<boolean> {
  if (stored) {
    const bytes = Buffer.from(stored.hash, 'base64');
    const salt = bytes.subarray(0, LAYOUTS[stored.algorithm].saltBytes);
    if (stored.algorithm === 'scrypt')
      return timingSafeEqual(await slowKey(salt, password), bytes.subarray(salt.length));
    if (timingSafeEqual(Buffer.from(rabbitHash(stored.algorithm, salt, password).hash, 'base64'), bytes)) return true;
  }
  await slowKey(newHead(), password);
  return false;
}

/** For a hash that was made elsewhere. */
export function checkedHash({ algorithm, hash }: PasswordHash): PasswordHash {
  if (!Object.hasOwn(LAYOUTS, algorithm))
    throw new Refusal('invalid-argument', `a password hash must be one of ${Object.keys(LAYOUTS).join(', ')}`);
  const bytes = Buffer.from(hash, 'base64');
  const { N, r, p } = costOf(bytes);
  const isUsable = algorithm !== 'scrypt' || (N > 1 && r > 1 && p > 0 && N * r * p <= WORK_MAX);
  if (bytes.length !== LAYOUTS[algorithm].bytes || !isUsable)
    throw new Refusal('invalid-argument', `the password hash is not a salted ${algorithm} hash in base64`);
  return { algorithm, hash: bytes.toString('base64') };
}

const newHead = (): Buffer => Buffer.concat([COST, randomBytes(16)]);

function costOf([log = 0, r = 0, p = 0]: Buffer): { N: number; r: number; p: number } {
  return { N: 2 ** log, r, p };
}

/** One at a time, because the store's writes and syncs need the same few threads. */
async function slowKey(head: Buffer, password: string): Promise<Buffer> {
  if (waiting === WAITING_MAX) throw new Unavailable(`${WAITING_MAX} passwords are waiting to be checked: try again`);
  const options = { ...costOf(head), maxmem: 256 * WORK_MAX };
  const derive = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      scrypt(password, head.subarray(COST.length), KEY_BYTES, options, (error, key) =>
        error ? reject(error) : resolve(key),
      );
    });
  waiting++;
  const key = line.then(derive).finally(() => waiting--);
  line = key.catch(() => {});
  return key;
}
