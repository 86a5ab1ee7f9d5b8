import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, resolve } from 'node:path';

export const LOOPBACK = '127.0.0.1';

export function searchPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter);
}

/** `name` is a path, or is looked for in `directories`. */
export function findProgram(name: string, remedy: string, directories: readonly string[] = searchPath()): string {
  for (const directory of name.includes('/') ? ['.'] : directories) {
    const path = resolve(directory, name);
    try {
      accessSync(path, constants.X_OK);
      if (statSync(path).isFile()) return path;
    } catch {
      // Not in this directory.
    }
  }
  throw new Error(`cannot find the program ${name}: ${remedy}`);
}

/** They are held together, so that they differ. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
