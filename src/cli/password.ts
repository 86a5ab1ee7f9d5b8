/* Passwords never stand on a command line, and are never shown. */
import { createInterface } from 'node:readline';
import { decodeText } from '../config/text-file.ts';
import { parsePassword, passwordWarning } from '../config/values.ts';
import { messageOf } from '../core/errors.ts';
import { printable } from '../printable.ts';
import type { Context, Io } from './command.ts';
import { Failure, usage } from './failure.ts';
import { readInput } from './input.ts';

const INPUT_BYTES_MAX = 4096;

export interface PasswordFlags {
  passwordEnv?: string;
}

export function hasTerminal({ stdin, stderr }: Io): boolean {
  return Boolean(stdin.isTTY && stderr.isTTY);
}

/** From the variable that the flag names, or else from the terminal, or else from stdin. */
export async function newPassword(context: Context, flags: PasswordFlags, user: string): Promise<string> {
  const text = await readPassword(context, flags, user);
  try {
    const password = parsePassword(text);
    const warning = passwordWarning(password);
    if (warning) context.out.warn(warning);
    return password;
  } catch (error) {
    fail(`the password ${messageOf(error)}`);
  }
}

/** The variable's name is not quoted: a slip of `$` would make it the secret itself. */
export function secretIn({ env }: Io, flag: string, variable: string): string {
  return env[variable] || fail(`${flag} must be the name of a variable that is set, with no $`);
}

async function readPassword(io: Io, { passwordEnv }: PasswordFlags, user: string): Promise<string> {
  if (passwordEnv !== undefined) return secretIn(io, '--password-env', passwordEnv);
  if (!io.stdin.isTTY) return fromStdin(io);
  if (!hasTerminal(io)) fail('there is no terminal to ask for the password on; pipe it in, or use --password-env');
  const [password, again] = await askHidden(io, [`New password of ${user}: `, 'Again: ']);
  if (password !== again) fail('the two passwords differ; nothing was changed');
  return password || fail('the password is empty; nothing was changed');
}

async function fromStdin(io: Io): Promise<string> {
  const bytes = await readInput(io, { what: 'the password', bytesMax: INPUT_BYTES_MAX });
  if (!bytes) fail(`stdin is over ${INPUT_BYTES_MAX} bytes; it must hold the password alone`);
  return decodeText(bytes) || fail('stdin is empty; pipe the password in, or use --password-env');
}

/** One reader for all the questions, so that what is typed ahead is neither lost nor shown. */
export async function askHidden({ stdin, stderr, signal }: Io, questions: readonly string[]): Promise<string[]> {
  // With no output it echoes nothing. It holds the terminal in raw mode, where Ctrl-C and Ctrl-D close it.
  const reader = createInterface({ input: stdin, terminal: true, historySize: 0, signal });
  const lines = reader[Symbol.asyncIterator]();
  const answers: string[] = [];
  try {
    for (const question of questions) {
      stderr.write(printable(question));
      const { done, value } = await lines.next();
      stderr.write('\n');
      if (done) throw new Failure('interrupted', 'interrupted; nothing was changed');
      answers.push(value);
    }
    return answers;
  } finally {
    reader.close();
  }
}

function fail(message: string): never {
  throw usage(message);
}
