/* Where a store is, and what can be learnt about it before opening it, which would create it or join its nodes. */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { looksLikeUrl } from '../config/values.ts';
import { messageOf } from '../core/errors.ts';
import { FORMAT_DRAFT, FORMAT_FILE, STORE_NAMES } from '../store/level/directory.ts';
import { type Address, parseAddress } from '../store/postgres/address.ts';
import { SILENT_MS_MAX } from '../store/postgres/heartbeat.ts';
import { Connection, LinkError } from '../store/postgres/link.ts';
import { inUse, MaintenanceError, notADirectory } from './errors.ts';

const POLL_MS = 200;
/** What a kill while a store was being made leaves, and what a new file system has. */
const HARMLESS_FILES = [...STORE_NAMES, FORMAT_DRAFT, 'lost+found'];

export interface Place {
  /** An absolute path, or a URL with no password. */
  readonly shown: string;
  /** Undefined for a directory. */
  readonly url: string | undefined;
}

export function parsePlace(flag: string, text: string): Place {
  if (!looksLikeUrl(text)) {
    if (!/^(?:[\w.-]+@[\w.-]+|[\w.-]{2,}:\d+(?:\/|$))/.test(text) || existsSync(text))
      return { shown: resolve(text), url: undefined };
    const remedy = 'put postgres:// before a database, or ./ before a directory';
    throw new MaintenanceError('usage', `${flag} looks like a URL with no scheme: ${remedy}`);
  }
  try {
    return { shown: parseAddress(text.trim()).shown, url: text.trim() };
  } catch (error) {
    throw new MaintenanceError('usage', `${flag} takes a directory or a URL: ${messageOf(error)}`);
  }
}

/** `other` is a directory with files that are not Tarry's. A database with live nodes is refused. */
export async function inspect({ shown, url }: Place, signal: AbortSignal): Promise<'store' | 'nothing' | 'other'> {
  try {
    if (url !== undefined) return await inspectDatabase(parseAddress(url), signal);
    const names = await readdir(shown);
    if (names.includes(FORMAT_FILE)) return 'store';
    return names.every((name) => HARMLESS_FILES.includes(name)) ? 'nothing' : 'other';
  } catch (error) {
    if (error instanceof LinkError)
      throw new MaintenanceError('connection-failed', `cannot use ${shown}: ${error.message}`);
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTDIR') throw notADirectory(shown);
    if (code === 'ENOENT') return 'nothing';
    throw error;
  }
}

/** A node that was killed, such as an earlier run of this command, looks alive for a few seconds. Only a live one beats. */
async function inspectDatabase(address: Address, signal: AbortSignal): Promise<'store' | 'nothing'> {
  const { connection } = await Connection.openPrimary(address, 'tarry migrate', () => {});
  try {
    const tables = await connection.query(
      `select from pg_tables where schemaname = $1 and tablename in ('migrations', 'commits', 'nodes')`,
      [address.schema],
    );
    if (tables.length < 3) return 'nothing';
    const recent = async (): Promise<string[]> => {
      const rows = await connection.query<[string]>(
        `select id || ' ' || beats from "${address.schema}".nodes where seen_at >= now() - $1 * interval '1 ms'`,
        [SILENT_MS_MAX],
      );
      return rows.flat();
    };
    const first = await recent();
    for (let nodes = first, waitedMs = 0; nodes.length > 0; nodes = await recent(), waitedMs += POLL_MS) {
      if (waitedMs > 2 * SILENT_MS_MAX || nodes.some((node) => !first.includes(node))) throw inUse(address.shown);
      await sleep(POLL_MS, undefined, { signal });
    }
    return 'store';
  } finally {
    connection.destroy();
  }
}
