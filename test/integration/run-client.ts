import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';

/** Debian's packages install for the system's Python, which need not be the first on PATH. */
export const PYTHON = '/usr/bin/python3';

export interface OutputLine {
  readonly text: string;
  /** Since just before the program was started. */
  readonly afterMs: number;
}

/** Runs a program of this project against the broker at `url`, and expects it to succeed without a warning. */
export async function runClient(
  interpreter: string,
  script: string,
  { url, args = [] }: { url?: string; args?: readonly string[] },
): Promise<OutputLine[]> {
  const startMs = performance.now();
  const child = spawn(interpreter, [join(PROJECT_ROOT, script), ...args], {
    env: { ...process.env, AMQP_URL: url, PYTHONUNBUFFERED: '1' },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines: OutputLine[] = [];
  let errors = '';
  createInterface({ input: child.stdout }).on('line', (text) => {
    lines.push({ text, afterMs: performance.now() - startMs });
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors += text;
  });
  const [code] = await once(child, 'close');
  expect({ code, errors }, lines.map(({ text }) => text).join('\n')).toEqual({ code: 0, errors: '' });
  return lines;
}
