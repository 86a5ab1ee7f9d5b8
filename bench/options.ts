import { Command, InvalidArgumentError, Option } from 'commander';
import { NUMBER_BYTES } from './client/prepared-message.ts';
import { DELAY_METHODS, type DelayMethod } from './delay-methods.ts';
import { addScaleOptions, type ScaleSettings } from './scale/options.ts';

const COUNT_MAX = 100_000_000;
const BODY_BYTES_MAX = 65_536;
const DAY_SECONDS = 86_400;
const POSTGRES_TIMEOUT_SECONDS = 7200;

export type Target = { method: DelayMethod } & (
  | { readonly kind: 'tarry' }
  | { readonly kind: 'rabbitmq'; readonly command: string }
  | { readonly kind: 'url'; readonly url: string; pid?: number }
);

export interface Settings extends ScaleSettings {
  readonly backlog: number;
  readonly burst: number;
  readonly latenessCount: number;
  readonly latenessRate: number;
  readonly warmUp: number;
  readonly bodyBytes: number;
  readonly unconfirmed: number;
  readonly pendingSmall: number;
  readonly pendingLarge: number;
  readonly calls: number;
  readonly importSmall: number;
  readonly importLarge: number;
  readonly largeBacklog: number;
  readonly churn: number;
  readonly heldChurn: number;
  /** Seconds. */
  readonly patience: number;
  /** Seconds. */
  readonly timeout: number;
}

export interface Options {
  readonly targets: readonly Target[];
  readonly settings: Settings;
  readonly control: boolean;
  readonly postgres: boolean;
  readonly json: boolean;
}

/** Throws commander's error after printing the help or a mistake. */
export function parseOptions(args: readonly string[]): Options {
  const program = new Command('npm run bench --')
    .description('Runs the same delayed-message work on each broker in turn. With none named, on a temporary Tarry.')
    .optionsGroup('Brokers (repeatable; the first is compared with each other):')
    .option('--tarry', 'start a temporary Tarry')
    .option('--rabbitmq [path]', 'start a temporary RabbitMQ, with rabbitmq-server from this path or from PATH')
    .option('--url <url>', 'use a running broker', amqpUrl)
    .addOption(
      new Option('--method <method>', 'how the broker named before delays (header for --tarry, otherwise ttl)').choices(
        Object.keys(DELAY_METHODS),
      ),
    )
    .option('--pid <pid>', 'the local process behind the --url before, for CPU and memory', whole(1, 2 ** 31))
    .optionsGroup('Work:')
    .option('--backlog <count>', 'messages to schedule and leave pending', whole(1, COUNT_MAX), 1_000_000)
    .option('--burst <count>', 'messages due at one instant', whole(1, COUNT_MAX), 100_000)
    .option('--lateness-count <count>', 'messages in each lateness trial', whole(1, COUNT_MAX), 20_000)
    .option('--lateness-rate <count>', 'how many of them a second', whole(1, 1_000_000), 2000)
    .option('--warm-up <count>', 'messages before anything is measured', whole(1, COUNT_MAX), 20_000)
    .option('--body-bytes <bytes>', 'size of each body', whole(NUMBER_BYTES, BODY_BYTES_MAX), 256)
    .option('--unconfirmed <count>', 'most messages awaiting a confirm', whole(1, 100_000), 2000)
    .optionsGroup('Control (Tarry only):')
    .addOption(
      new Option('--control', 'measure cancel, count, list and import instead').conflicts(['tarry', 'rabbitmq', 'url']),
    )
    .option('--pending-small <count>', 'the smaller backlog', whole(100, COUNT_MAX), 10_000)
    .option('--pending-large <count>', 'the larger backlog', whole(100, COUNT_MAX), 1_000_000)
    .option('--calls <count>', 'calls for each median, after as many to warm up', whole(1, 1_000_000), 1000)
    .option('--import-small <count>', 'rows of the smaller import', whole(1, COUNT_MAX), 100_000)
    .option('--import-large <count>', 'rows of the larger import', whole(1, COUNT_MAX), 1_000_000)
    .optionsGroup('PostgreSQL (a count of 0 skips its part):')
    .addOption(
      new Option(
        '--postgres',
        `compare with pg-boss on a temporary PostgreSQL instead (--timeout ${POSTGRES_TIMEOUT_SECONDS})`,
      )
        .conflicts(['tarry', 'rabbitmq', 'url', 'control'])
        .implies({ timeout: POSTGRES_TIMEOUT_SECONDS }),
    )
    .option('--large-backlog <count>', 'then raise the backlog to this', whole(0, COUNT_MAX), 10_000_000)
    .option('--churn <count>', 'then pass this many through', whole(0, COUNT_MAX), 10_000_000)
    .option('--held-churn <count>', 'then this many, with vacuum held back', whole(0, COUNT_MAX), 1_000_000)
    .optionsGroup('Run:')
    .option('--patience <seconds>', 'longest wait for a reply or an overdue message', whole(1, DAY_SECONDS), 60)
    .option('--timeout <seconds>', 'longest time for one broker', whole(1, DAY_SECONDS), 1800)
    .option('--json', 'print JSON instead of a table')
    .exitOverride();
  addScaleOptions(program, whole, ['tarry', 'rabbitmq', 'url', 'control', 'postgres']);

  // Order matters among these flags, so they are followed as they are read.
  const targets: Target[] = [];
  program
    .on('option:tarry', () => targets.push({ kind: 'tarry', method: 'header' }))
    .on('option:rabbitmq', (path: string | null) =>
      targets.push({ kind: 'rabbitmq', command: path ?? 'rabbitmq-server', method: 'ttl' }),
    )
    .on('option:url', (url: string) => targets.push({ kind: 'url', url, method: 'ttl' }))
    .on('option:method', (method: DelayMethod) => {
      const target = targets.at(-1) ?? program.error('error: --method must follow --tarry, --rabbitmq or --url');
      target.method = method;
    })
    .on('option:pid', (pid: string) => {
      const target = targets.at(-1);
      if (target?.kind === 'url') target.pid = Number(pid);
      else program.error('error: --pid must follow --url');
    });
  program.parse(args, { from: 'user' });

  // A peer is there to be compared with something.
  if (targets.every(({ kind }) => kind === 'rabbitmq')) targets.unshift({ kind: 'tarry', method: 'header' });
  const {
    control = false,
    postgres = false,
    json = false,
    tarry,
    rabbitmq,
    url,
    method,
    pid,
    ...settings
  } = program.opts();
  if (postgres && settings.largeBacklog > 0 && settings.largeBacklog <= settings.backlog) {
    program.error('error: --large-backlog must be more than --backlog, or 0 to skip it');
  }
  return { targets, settings: settings as Settings, control, postgres, json };
}

function whole(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

function amqpUrl(text: string): string {
  if (/^amqps?:\/\/[^/]/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('It must look like amqp://user:password@host:port/vhost.');
}
