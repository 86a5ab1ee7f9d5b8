/* What a command declares and what it is given. Only types, so that declaring one loads nothing. */
import type { Readable, Writable } from 'node:stream';
import type { Tarry } from '../client/index.ts';
import type { Output } from './output.ts';

export interface Sink extends Writable {
  isTTY?: boolean;
  columns?: number;
}

/** The process, as far as a command sees it. */
export interface Io {
  stdin: Readable & { isTTY?: boolean };
  stdout: Sink;
  stderr: Sink;
  env: NodeJS.ProcessEnv;
  /** Aborts at Ctrl-C or SIGTERM. A command that ends because of it throws, and exits with 130. */
  signal: AbortSignal;
}

export interface Context extends Io {
  out: Output;
  /** `--timezone`, or else the user's. */
  timezone: string;
  /** For `--url` and `--vhost`. */
  connect(): Promise<Tarry>;
  /** For a route whose answer is a stream, which the client does not offer. It fails as the client does. */
  request(method: 'GET' | 'POST', path: string): Promise<Response>;
}

export interface Flag {
  /** As commander takes it, such as `--queue <name>`. */
  usage: string;
  help: string;
  /** Its values arrive as an array. Any other flag is refused if it is given twice. */
  repeats?: boolean;
  /** Otherwise an empty value is refused, because it is usually an unset shell variable. */
  mayBeEmpty?: boolean;
  choices?: readonly string[];
}

/** Flags arrive by their camel-case names. To fail, throw a `Failure`, a `Refusal` or an error of the client. */
export type Run = (context: Context, flags: never, ...positionals: never[]) => Promise<void>;

export interface CommandSpec {
  /** The name and the positionals, such as `show [key-or-id]`. */
  usage: string;
  summary: string;
  /** `--json` and the flags of the connection are added. */
  flags?: readonly Flag[];
  /** Shown in the help, before the examples. */
  notes?: string;
  /** Whole command lines. A test checks that they parse. */
  examples: readonly string[];
  /** It talks to no running broker, so it has no `--url` or `--vhost`. */
  standalone?: boolean;
  subcommands?: readonly CommandSpec[];
  /** Imports the code, as in `async () => (await import('./send.ts')).send`. */
  load(): Promise<Run>;
}
