/* The two files of JSON lines in which a repair says what it could not put back. Each is made at its first line. */
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { withoutPluginDelay } from '../api/export.ts';
import { payloadOf } from '../api/payload.ts';
import { timestampOf } from '../api/times.ts';
import type { Content } from '../core/message/content.ts';
import type { Entry, Pending } from '../core/message/entry.ts';
import { formatId, idOf } from '../core/message/id.ts';
import { unscopedKey } from '../core/message/labels.ts';
import { laneOf } from '../core/topology/lane.ts';
import type { FoundTopology } from './records.ts';

export const WITHOUT_BODY_FILE = 'without-body.jsonl';
export const UNPLACED_FILE = 'unplaced.jsonl';

export class LinesFile {
  readonly path: string;
  count = 0;
  #file: FileHandle | undefined;

  constructor(directory: string, name: string) {
    this.path = join(directory, name);
  }

  async add(lines: readonly object[]): Promise<void> {
    if (lines.length === 0) return;
    this.#file ??= await open(this.path, 'ax', 0o600);
    await this.#file.appendFile(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    this.count += lines.length;
  }

  async close(): Promise<void> {
    await this.#file?.sync().finally(() => this.#file?.close());
  }
}

export function withoutBodyLine(entry: Entry, { queues }: FoundTopology): object {
  const common = { id: formatId(idOf(entry)), state: entry.state };
  if (!('lane' in entry)) {
    const queue = queues.get(entry.queue);
    return { ...common, vhost: queue?.vhost, queue: queue?.name };
  }
  const { vhost, kind, name } = laneOf(entry.lane);
  return {
    ...common,
    vhost,
    [kind]: name,
    key: entry.key && unscopedKey(vhost, entry.key),
    dueAt: timestampOf(entry.dueAt),
  };
}

/** A row for `tarry import`. Only an entry knows the due time. */
export function unplacedLine(content: Content, entry: Pending | undefined): object {
  const { headers, ...payload } = payloadOf(content, undefined);
  return { at: entry && timestampOf(entry.dueAt), ...payload, headers: headers && withoutPluginDelay(headers) };
}
