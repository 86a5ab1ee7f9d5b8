/* Reads and checks the certificate files. No message here quotes what is in one. */
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { Config } from '../config/config.ts';
import { readText } from '../config/text-file.ts';
import { messageOf, SetupError } from '../core/errors.ts';

export type TlsFiles = Pick<Config, 'tlsKey' | 'tlsKeyPassword' | 'tlsClientCa'> & { readonly tlsCert: string };

export interface Pems {
  readonly cert: string;
  readonly key: string;
  readonly ca: string | undefined;
}

export interface Material {
  readonly context: SecureContextOptions;
  readonly subject: string;
  readonly expiresAt: number;
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;

export async function readPems({ tlsCert, tlsKey, tlsClientCa }: TlsFiles): Promise<Pems> {
  const cert = await readPem(tlsCert, '--tls-cert');
  return {
    cert,
    key: tlsKey === undefined ? cert : await readPem(tlsKey, '--tls-key'),
    ca: tlsClientCa === undefined ? undefined : await readPem(tlsClientCa, '--tls-client-ca'),
  };
}

async function readPem(path: string, origin: string): Promise<string> {
  // Some platforms hand secrets round as text in variables.
  if (path.includes('-----BEGIN')) throw new SetupError(`${origin}: takes the path of a file, not what is in it`);
  return readText({ path, origin }, 'convert it to PEM');
}

/** OpenSSL itself takes a key of another type than the certificate's, or any text as authorities, and then fails each client. */
export function checkPems(pems: Pems, files: TlsFiles): Material {
  const leaf = firstCertificate(pems.cert, `--tls-cert: ${files.tlsCert}`);
  if (pems.ca !== undefined) firstCertificate(pems.ca, `--tls-client-ca: ${files.tlsClientCa}`);
  if (!leaf.checkPrivateKey(privateKey(pems.key, files))) {
    const remedy = "give the matching key, and put the server's own certificate before its chain";
    throw new SetupError(`--tls-key: the key is not that of the first certificate in ${files.tlsCert}; ${remedy}`);
  }
  const context: SecureContextOptions = { ...pems, passphrase: files.tlsKeyPassword, minVersion: 'TLSv1.2' };
  try {
    createSecureContext(context);
  } catch (error) {
    throw new SetupError(`--tls-cert: ${files.tlsCert} cannot be used: ${messageOf(error)}`);
  }
  return { context, subject: leaf.subject, expiresAt: Date.parse(leaf.validTo) };
}

/** Checks the others too, so that a file that is still being written is not taken. */
function firstCertificate(pem: string, place: string): X509Certificate {
  let certificates: X509Certificate[];
  try {
    certificates = Array.from(pem.matchAll(CERTIFICATE), ([block]) => new X509Certificate(block));
  } catch {
    throw new SetupError(`${place} has a certificate that is damaged or cut short; copy the file again`);
  }
  const [first] = certificates;
  if (!first) throw new SetupError(`${place} has no certificate; give a PEM file, with "BEGIN CERTIFICATE" in it`);
  return first;
}

function privateKey(pem: string, { tlsCert, tlsKey, tlsKeyPassword }: TlsFiles): KeyObject {
  try {
    return createPrivateKey({ key: pem, passphrase: tlsKeyPassword ?? '' });
  } catch {
    const place = tlsKey === undefined ? `--tls-cert: ${tlsCert}` : `--tls-key: ${tlsKey}`;
    if (pem.includes('ENCRYPTED')) {
      throw new SetupError(`${place} has an encrypted key; set TARRY_TLS_KEY_PASSWORD to its right password`);
    }
    throw new SetupError(`${place} has no private key; give --tls-key a PEM file, with "PRIVATE KEY" in it`);
  }
}
