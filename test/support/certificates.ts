import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A new authority. What it issues is good for 127.0.0.1, for a day. */
export function certificatesIn(directory) {
  const make = (name, flags) => {
    const [cert, key, both] = ['crt', 'key', 'pem'].map((ending) => join(directory, `${name}.${ending}`));
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1'.split(' ');
    execFileSync('openssl', [...request, '-subj', `/CN=${name}`, '-out', cert, '-keyout', key, ...flags], {
      stdio: 'pipe',
    });
    const pems = { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
    writeFileSync(both, pems.cert + pems.key);
    return { cert, key, both, pems };
  };
  const authority = make('authority', ['-noenc']);
  const issue = (name, password) =>
    make(name, [
      ...['-CA', authority.cert, '-CAkey', authority.key],
      ...['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'],
      ...(password ? ['-passout', `pass:${password}`] : ['-noenc']),
    ]);
  return { directory, authority, issue };
}
