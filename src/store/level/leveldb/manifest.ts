/* The manifest is a log of edits to the set of tables. An edit is a row of fields, each behind its tag. */
import { Fields, type Span, TAG_BYTES } from './fields.ts';
import { blocksOfFile, type LogShape, readLog } from './log-file.ts';

const TAG = { comparator: 1, log: 2, compactionKey: 5, removed: 6, added: 7 } as const;

export interface TableFile extends Span {
  readonly name: string;
  /** The tables of one level do not overlap, except in level 0, which is the newest. */
  readonly level: number;
  readonly bytes: number;
}

export interface Manifest {
  readonly tables: TableFile[];
  /** The logs from this number on are not yet in tables. */
  readonly firstLog: number | undefined;
}

export const numbered = (number: number, suffix: string): string => `${String(number).padStart(6, '0')}.${suffix}`;

/** `earlier` is without the last edit. */
export function readManifest(path: string): LogShape & { manifest: Manifest; earlier: Manifest } {
  const tables = new Map<string, TableFile>();
  let firstLog: number | undefined;
  const apply = (edit: Buffer): void => {
    for (const fields = new Fields(edit); !fields.done; ) {
      const tag = fields.varint();
      if (tag === TAG.comparator) {
        fields.text();
        continue;
      }
      // Every other field starts with a number, and for most that is all.
      const number = fields.varint();
      if (tag === TAG.log) firstLog = number;
      else if (tag === TAG.compactionKey) fields.text();
      else if (tag === TAG.removed) tables.delete(`${number} ${numbered(fields.varint(), 'ldb')}`);
      else if (tag === TAG.added) {
        const [name, bytes] = [numbered(fields.varint(), 'ldb'), fields.varint()];
        const [first, last] = [fields.text().slice(0, -TAG_BYTES), fields.text().slice(0, -TAG_BYTES)];
        tables.set(`${number} ${name}`, { name, level: number, bytes, first, last });
      }
    }
  };
  let last: Buffer = Buffer.alloc(0);
  const shape = readLog(blocksOfFile(path), (edit) => {
    apply(last);
    last = edit;
  });
  const earlier = { tables: [...tables.values()], firstLog };
  apply(last);
  return { ...shape, earlier, manifest: { tables: [...tables.values()], firstLog } };
}
