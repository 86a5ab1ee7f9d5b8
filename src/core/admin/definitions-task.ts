import type { Directory } from '../access/directory.ts';
import type { Session } from '../session.ts';
import { type Item, listed, type TableJson } from './definitions-file.ts';

export type Kind =
  | 'vhost'
  | 'user'
  | 'permission'
  | 'topic-permission'
  | 'policy'
  | 'exchange'
  | 'queue'
  | 'binding'
  | 'limits'
  | 'parameter'
  | 'section';

export interface Subject {
  readonly kind: Kind;
  readonly vhost?: string;
  readonly name: string;
}

/** What is to be done about one item of a file. Making it reads the item, and changes nothing. */
export type Task =
  | { readonly subject: Subject; readonly skip: string }
  | { readonly subject: Subject; readonly caveats: readonly string[]; run(): Promise<unknown> };

export interface Context {
  readonly file: Item;
  readonly json: TableJson;
  readonly directory: Directory;
  session(vhost: string): Session;
  vhostOf(item: Item): string;
}

export function present(...caveats: (string | false | undefined)[]): string[] {
  return caveats.filter((caveat): caveat is string => Boolean(caveat));
}

/** The caveat for the fields of an item that have not been read. */
export function noUseFor({ unread }: Item): string | false {
  return unread.length > 0 && `Tarry has no use for ${listed(unread)}`;
}
