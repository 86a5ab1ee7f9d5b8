import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, SetupError } from '../core/errors.ts';

/** Paths of PEM files. The key may be in the certificate's file. */
export interface TlsFiles {
  readonly caFile?: string | undefined;
  readonly certFile?: string | undefined;
  readonly keyFile?: string | undefined;
}

/** Call it at the start, to show a mistake, and for each connection, so that renewed files take effect. */
export function secureContextOf({ caFile, certFile, keyFile }: TlsFiles): SecureContext {
  try {
    const paths = [caFile, certFile, keyFile ?? certFile];
    if (paths.some((path) => path?.includes('-----BEGIN')))
      throw new Error('give the path of a file, not what is in it');
    if (keyFile && !certFile) throw new Error('a key needs a certificate');
    const [ca, cert, key] = paths.map((path) => path && readFileSync(path));
    if (ca && !ca.includes('-----BEGIN')) throw new Error(`${caFile} is not a PEM file`);
    return createSecureContext({ ca, cert, key, minVersion: 'TLSv1.2' });
  } catch (error) {
    throw new SetupError(`cannot use the files for TLS: ${messageOf(error)}`);
  }
}
