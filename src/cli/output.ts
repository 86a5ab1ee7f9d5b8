import { printable } from '../printable.ts';
import type { Io } from './command.ts';
import { codeOf, Failure, failureOf } from './failure.ts';

/** One line of JSON that is safe for a terminal. JSON itself leaves DEL and the 8-bit controls raw. */
export function jsonLine(value: unknown): string {
  return printable(JSON.stringify(value));
}

/** Results go to stdout and all else to stderr. Everything but `write` escapes control characters. */
export class Output {
  readonly json: boolean;
  readonly #io: Io;
  #written = false;
  /** Whether a streamed JSON list still lacks its closing brackets. */
  #inList = false;

  constructor(io: Io, json: boolean) {
    this.#io = io;
    this.json = json;
    // A write's callback gets the error too, and stderr has nowhere to report its own.
    for (const stream of [io.stdout, io.stderr]) stream.on('error', () => {});
  }

  /** Unescaped. Resolves once the system has taken it, and throws `closed-pipe` if the reader has gone. */
  write(data: string | Uint8Array): Promise<void> {
    this.#written = true;
    return new Promise((resolve, reject) => {
      this.#io.stdout.write(data, (error) => {
        if (!error) resolve();
        else if (codeOf(error) === 'EPIPE') reject(new Failure('closed-pipe', 'the reader closed the output'));
        else reject(new Failure('output-failed', `cannot write the output: ${error.message}`));
      });
    });
  }

  lines(lines: readonly string[]): Promise<void> {
    return this.write(lines.map((line) => `${printable(line)}\n`).join(''));
  }

  /** A command's one result: `value` with `--json`, and otherwise the lines. */
  result(value: unknown, lines: readonly string[]): Promise<void> {
    return this.json ? this.write(`${jsonLine(value)}\n`) : this.lines(lines);
  }

  /** Adds to the document `{"<name>": [...]}`, which `endList` or a failure closes. */
  async jsonItems(name: string, items: readonly unknown[]): Promise<void> {
    if (items.length === 0) return;
    const opening = this.#inList ? ',' : `{"${name}":[`;
    this.#inList = true;
    await this.write(`${opening}\n${items.map(jsonLine).join(',\n')}`);
  }

  endList(name: string, members: object = {}): Promise<void> {
    if (!this.#inList) return this.result({ [name]: [], ...members }, []);
    this.#inList = false;
    const rest = jsonLine(members).slice(1);
    return this.write(`\n]${rest === '}' ? '' : ','}${rest}\n`);
  }

  /** A remark for people, which `--json` leaves out. */
  note(text: string): void {
    if (!this.json) this.#io.stderr.write(`${printable(text)}\n`);
  }

  warn(text: string, remedy?: string): void {
    this.#io.stderr.write(`tarry: warning: ${printable(text)}\n${remedy ? `${printable(remedy)}\n` : ''}`);
  }

  /** Reports what ended the command, and resolves with the exit code. */
  async fail(cause: unknown): Promise<number> {
    const { code, message, details, exitCode } = failureOf(cause);
    if (code === 'closed-pipe') return exitCode;
    const error = { code, message: withoutPasswords(message), ...details };
    if (this.json && (this.#inList || !this.#written)) {
      await (this.#inList ? this.endList('', { error }) : this.result({ error }, [])).catch(() => {});
      // Both streams would end on one screen.
      if (this.#io.stdout.isTTY) return exitCode;
    }
    this.#io.stderr.write(`tarry: ${printable(error.message)}\n`);
    return exitCode;
  }
}

/** An error may quote a mistyped argument, and that may be the URL. The pattern that remedies give is left alone. */
function withoutPasswords(text: string): string {
  return text.replace(/(:\/\/(?!user:password@host)[^\s:/]*:)\S*@/g, '$1***@');
}
