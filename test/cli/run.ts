import { PassThrough, Writable } from 'node:stream';
import { runCli } from '../../src/cli/program.ts';

export function httpUrl(broker, login = 'guest:guest') {
  return `http://${login}@127.0.0.1:${broker.server.httpPort}`;
}

/**
 * Starts a command in this process. `terminal` makes its streams terminals, and `input` is all of its stdin.
 * `stdout` replaces the stream that is recorded.
 */
export function startCli(args, { env = {}, terminal = false, input, stdout } = {}) {
  const text = { stdout: '', stderr: '' };
  const watchers = new Set();
  const sink = (name) => {
    const write = (chunk, _encoding, done) => {
      text[name] += chunk;
      for (const watcher of watchers) watcher();
      done();
    };
    return Object.assign(new Writable({ write }), terminal && { isTTY: true, columns: 100 });
  };
  const stdin = Object.assign(new PassThrough(), { isTTY: terminal });
  if (input !== undefined || !terminal) stdin.end(input);
  const interruption = new AbortController();
  const io = { stdin, stdout: stdout ?? sink('stdout'), stderr: sink('stderr'), env, signal: interruption.signal };
  const serve = () => Promise.reject(new Error('serve needs a process of its own'));

  return {
    stdin,
    interrupt: () => interruption.abort(),
    /** Resolves once either stream holds `expected`. */
    printed: (expected) =>
      new Promise((resolve) => {
        const watcher = () => (text.stdout + text.stderr).includes(expected) && resolve();
        watchers.add(watcher);
        watcher();
      }),
    ended: runCli(args, io, serve).then((code) => ({ code, ...text })),
  };
}

/** Runs a command against a broker of test/support/broker.ts, and resolves with `{ code, stdout, stderr }`. */
export function tarry(broker, args, options = {}) {
  return startCli(args, { ...options, env: { TARRY_URL: httpUrl(broker), ...options.env } }).ended;
}

/** Splits a command line at spaces, except within quotes. */
export function words(line) {
  return [...line.matchAll(/"([^"]*)"|'([^']*)'|([^ ]+)/g)].map(([, double, single, bare]) => double ?? single ?? bare);
}
