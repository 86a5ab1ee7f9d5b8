/* Each file and directory as it was when the power came on, with its changes since, and which of them were synced. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TraceEvent } from './trace.ts';

interface Change {
  /** Its place in the trace. */
  readonly at: number;
  /** Linux forgets that pages were dirty when their sync fails, so a later sync does not cover a `forsaken` write. */
  state: 'unsynced' | 'synced' | 'forsaken';
}

/** Without bytes, it cuts or extends the file to `offset`. */
export interface FileChange extends Change {
  readonly offset: number;
  readonly bytes?: Buffer;
}

export interface NameChange extends Change {
  readonly name: string;
  /** Undefined for a removal. */
  readonly node: Node | undefined;
  /** For a rename, which belongs to the directory of the new name. */
  readonly from?: { readonly directory: Directory; readonly name: string };
}

export interface File {
  readonly first: Buffer;
  readonly changes: FileChange[];
}

export interface Directory {
  readonly firstNames: ReadonlyMap<string, Node>;
  readonly changes: NameChange[];
  /** As a process sees them now. */
  readonly names: Map<string, Node>;
}

export type Node = File | Directory;

export class History {
  readonly root: Directory;
  readonly directories: Directory[] = [];
  readonly #byInode = new Map<bigint, Node>();
  /** By where they began, since an inode's number may have a new owner when a sync ends. */
  readonly #syncs = new Map<number, Node>();

  /** All that is at `path` now counts as durable. */
  constructor(path: string) {
    this.root = this.#scan(path) as Directory;
  }

  add({ kind, at, inode, number, bytes }: TraceEvent): void {
    switch (kind) {
      case 'made file':
      case 'made directory': {
        const node = kind === 'made file' ? { first: Buffer.alloc(0), changes: [] } : this.#directoryOf(new Map());
        this.#byInode.set(inode, node);
        this.#name(at, bytes, node);
        break;
      }
      case 'removed':
        this.#name(at, bytes, undefined);
        break;
      case 'linked':
      case 'renamed': {
        const from = this.#find(bytes.subarray(0, number));
        const node = known(from.directory.names.get(from.name), from.name);
        if (kind === 'renamed') from.directory.names.delete(from.name);
        this.#name(at, bytes.subarray(number), node, kind === 'renamed' && { from });
        break;
      }
      case 'wrote':
      case 'truncated':
        (this.#node(inode) as File).changes.push({
          at,
          state: 'unsynced',
          offset: number,
          ...(kind === 'wrote' && { bytes }),
        });
        break;
      case 'sync began':
        this.#syncs.set(at, this.#node(inode));
        break;
      case 'synced':
      case 'sync failed':
        settle(this.#syncs.get(number) as Node, number, kind === 'synced');
    }
  }

  #node(inode: bigint): Node {
    return known(this.#byInode.get(inode), `inode ${inode}`);
  }

  #name(at: number, path: Buffer, node: Node | undefined, more?: Pick<NameChange, 'from'> | false): void {
    const { directory, name } = this.#find(path);
    directory.changes.push({ at, state: 'unsynced', name, node, ...more });
    if (node) directory.names.set(name, node);
    else directory.names.delete(name);
  }

  #find(path: Buffer): { directory: Directory; name: string } {
    const names = `${path}`.split('/').filter((name) => name !== '' && name !== '.');
    const name = names.pop() as string;
    return { name, directory: names.reduce((at, next) => known(at.names.get(next), next) as Directory, this.root) };
  }

  #directoryOf(firstNames: Map<string, Node>): Directory {
    const directory = { firstNames, names: new Map(firstNames), changes: [] };
    this.directories.push(directory);
    return directory;
  }

  #scan(path: string): Node {
    const status = statSync(path, { bigint: true });
    const node = status.isDirectory()
      ? this.#directoryOf(new Map(readdirSync(path).map((name) => [name, this.#scan(join(path, name))])))
      : (this.#byInode.get(status.ino) ?? { first: readFileSync(path), changes: [] });
    this.#byInode.set(status.ino, node);
    return node;
  }
}

function settle(node: Node, began: number, succeeded: boolean): void {
  if (!succeeded && 'names' in node) return;
  for (const change of node.changes) {
    if (change.at < began && change.state === 'unsynced') change.state = succeeded ? 'synced' : 'forsaken';
  }
}

function known(node: Node | undefined, name: string): Node {
  if (!node) throw new Error(`${name} was made by a call that the library does not record`);
  return node;
}
