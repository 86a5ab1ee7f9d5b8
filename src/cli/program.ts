import { Command, CommanderError } from 'commander';
import type { Flags } from '../config/load.ts';
import { CONFIG_VARIABLE, serveFlags } from '../config/settings.ts';
import { VERSION } from '../version.ts';
import type { Io } from './command.ts';
import { EXIT, usage } from './failure.ts';
import { CONNECTION_FLAGS } from './flags.ts';
import { Output } from './output.ts';
import { examplesText, type Invocation, register } from './register.ts';
import { COMMANDS } from './registry.ts';

const EXAMPLES = [
  'tarry demo',
  'tarry serve',
  'tarry queues declare orders',
  'tarry send --queue orders --key order:42 --delay 30m "close order 42"',
  'tarry cancel order:42',
];

const SERVE_EXAMPLES = [
  'tarry serve',
  'tarry serve --data /var/lib/tarry --amqp-port 5673 --vhosts /test,shop',
  'TARRY_LOG_LEVEL=debug tarry serve --config tarry.yaml',
];

const SOURCES = `
Each setting is also a variable (--amqp-port is TARRY_AMQP_PORT) and a key in
the YAML file (amqpPort). Flags beat variables, which beat the file.`;

const EXIT_CODES = `
Exit codes: 0 done, 1 failed, 2 bad input, 3 not pending or not found,
4 broker unreachable, 5 access refused, 6 not confirmed, 130 interrupted.`;

type Request = Invocation | { serve: Flags } | { exitCode: number };

/** Runs one command line, and resolves with the exit code. */
export async function runCli(
  args: readonly string[],
  io: Io,
  serve: (flags: Flags) => Promise<number>,
): Promise<number> {
  // A line that does not parse still gets its error in the form that it asks for.
  let out = new Output(io, args.includes('--json'));
  try {
    const request = parse(args, io);
    if ('exitCode' in request) return request.exitCode;
    if ('serve' in request) return await serve(request.serve);
    const { spec, flags, positionals } = request;
    out = new Output(io, flags.json === true);
    warnOfBareNumbers(request, out);
    const [run, { contextOf }] = await Promise.all([spec.load(), import('./context.ts')]);
    await run(contextOf(io, out, flags), flags as never, ...(positionals as never[]));
    return EXIT.ok;
  } catch (error) {
    return out.fail(error);
  }
}

/** `--delay 30` is legal, and is rarely meant. */
function warnOfBareNumbers({ flags }: Invocation, out: Output): void {
  for (const name of ['delay', 'plus', 'every', 'ttl']) {
    const value = String(flags[name]);
    if (/^[1-9]\d{0,3}$/.test(value))
      out.warn(`--${name} ${value} is ${value} milliseconds`, `For longer, give a unit, as in ${value}s or ${value}m.`);
  }
}

/** Prints the help or the version if that is what was asked for, and runs nothing. */
export function parse(args: readonly string[], { stdout, stderr }: Pick<Io, 'stdout' | 'stderr'>): Request {
  let request: Request = { exitCode: EXIT.ok };
  const program = new Command('tarry')
    .description('A message broker for "deliver this later" that speaks to RabbitMQ clients.')
    .version(VERSION)
    .addHelpText('after', `${EXIT_CODES}\n${examplesText(EXAMPLES)}`)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: () => {},
    });
  registerServe(program).action((flags: Flags) => {
    request = { serve: flags };
  });
  for (const spec of COMMANDS) {
    register(program, spec, (invocation) => {
      request = invocation;
    });
  }
  try {
    program.parse(commandFirst(args), { from: 'user' });
    return request;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { exitCode: EXIT.ok };
    if (error.code === 'commander.help') return { exitCode: EXIT.badInput };
    if (error.message.includes("'--port"))
      throw usage('there is no --port; serve has --amqp-port and --http-port, and the others --url');
    throw usage(error.message.replace(/^error: /, '').replace('\n(Did you', ' (did you'));
  }
}

/** Moves shared flags from before the command's name to after it, as an alias such as `tarry --url URL` needs. */
function commandFirst(args: readonly string[]): readonly string[] {
  let at = 0;
  for (;;) {
    const arg = args[at] ?? '';
    const isShared = CONNECTION_FLAGS.some(({ usage }) => usage.startsWith(`${arg.split('=')[0]} `));
    if (isShared) at += arg.includes('=') ? 1 : 2;
    else if (arg === '--json') at += 1;
    else return /^[a-z]/.test(arg) ? [arg, ...args.toSpliced(at, 1)] : args;
  }
}

function registerServe(program: Command): Command {
  const command = program
    .command('serve')
    .description('run the broker')
    .option('--config <file>', `YAML file of settings; also ${CONFIG_VARIABLE}`)
    .addHelpText('after', `${SOURCES}\n${examplesText(SERVE_EXAMPLES)}`);
  // Commander is not told the default, which would then beat the variable and the file.
  for (const { syntax, help } of serveFlags()) command.option(syntax, help);
  return command;
}
