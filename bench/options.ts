import { Command, InvalidArgumentError, Option } from 'commander';
import { NUMBER_BYTES } from './client/prepared-message.ts';
import { WORKS, type Work } from './contenders/contender.ts';
import { ENTRANT_IDS, type EntrantId } from './contenders/entrants.ts';
import { DELAY_METHODS, type DelayMethod } from './delay-methods.ts';
import { addScaleOptions, type ScaleSettings } from './scale/options.ts';

const COUNT_MAX = 100_000_000;
const BODY_BYTES_MAX = 65_536;
const DAY_SECONDS = 86_400;
const POSTGRES_TIMEOUT_SECONDS = 7200;
const TARRY_BURST_FACTOR = 10;
/** The flags that only the comparison takes. */
const COMPARING = ['contenders', 'works', 'rabbitmq', 'url'];

export interface Settings extends ScaleSettings {
  /** Without it, all that are installed. */
  readonly contenders?: readonly EntrantId[];
  readonly works: readonly Work[];
  readonly runs: number;
  readonly rabbitmq: string;
  readonly url?: string;
  readonly pid?: number;
  readonly method: DelayMethod;
  readonly backlog: number;
  readonly burst: number;
  readonly tarryBurst: number;
  readonly keyed: number;
  readonly undelayed: number;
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
  readonly rounds: number;
  readonly roundCount: number;
  readonly largeBacklog: number;
  readonly churn: number;
  readonly heldChurn: number;
  /** Seconds. */
  readonly patience: number;
  /** Seconds. */
  readonly timeout: number;
}

export interface Options {
  readonly settings: Settings;
  readonly control: boolean;
  /** The console's. */
  readonly views: boolean;
  readonly overhead: boolean;
  readonly front: boolean;
  readonly kafka: boolean;
  readonly rocketmq: boolean;
  readonly postgres: boolean;
  readonly json: boolean;
}

/** Throws commander's error after printing the help or a mistake. */
export function parseOptions(args: readonly string[]): Options {
  const program = new Command('npm run bench --')
    .description('Runs the same delayed-message work on Tarry and on each peer that is installed, in turn.')
    .optionsGroup('Contenders:')
    .option('--contenders <list>', `in this order, from: ${ENTRANT_IDS.join(', ')}`, listOf(ENTRANT_IDS))
    .option('--rabbitmq <path>', 'the program that starts RabbitMQ', 'rabbitmq-server')
    .option('--url <url>', 'a running AMQP broker, such as a RabbitMQ with the delayed-message plugin', amqpUrl)
    .option('--pid <pid>', 'its local process, for CPU and memory', whole(1, 2 ** 31))
    .addOption(new Option('--method <method>', 'how it delays').choices(Object.keys(DELAY_METHODS)).default('x-delay'))
    .optionsGroup('Work:')
    .addOption(new Option('--works <list>', `from: ${WORKS.join(', ')}`).argParser(listOf(WORKS)).default(WORKS, 'all'))
    .option('--runs <count>', 'runs of each work', whole(1, 99), 3)
    .option(
      '--backlog <count>',
      'messages to schedule and leave pending, over all runs',
      whole(1, COUNT_MAX),
      1_000_000,
    )
    .option('--burst <count>', 'messages due at one instant', whole(1, COUNT_MAX), 100_000)
    .option(
      '--tarry-burst <count>',
      `the same for tarry (default: ${TARRY_BURST_FACTOR} times --burst)`,
      whole(1, COUNT_MAX),
    )
    .option('--keyed <count>', 'messages to schedule with keys', whole(1, COUNT_MAX), 50_000)
    .option('--undelayed <count>', 'messages to publish and consume at once', whole(1, COUNT_MAX), 100_000)
    .option('--lateness-count <count>', 'messages in each run of lateness', whole(1, COUNT_MAX), 8000)
    .option('--lateness-rate <count>', 'how many of them a second', whole(1, 1_000_000), 2000)
    .option('--warm-up <count>', 'messages before anything is measured', whole(1, COUNT_MAX), 20_000)
    .option('--body-bytes <bytes>', 'size of each body', whole(NUMBER_BYTES, BODY_BYTES_MAX), 256)
    .option('--unconfirmed <count>', 'most messages awaiting an AMQP confirm', whole(1, 100_000), 2000)
    .optionsGroup('Control (Tarry only):')
    .addOption(new Option('--control', 'measure cancel, count, list and import instead').conflicts(COMPARING))
    .option('--pending-small <count>', 'the smaller backlog', whole(100, COUNT_MAX), 10_000)
    .option('--pending-large <count>', 'the larger backlog', whole(100, COUNT_MAX), 1_000_000)
    .option('--calls <count>', 'calls for each median, after as many to warm up', whole(1, 1_000_000), 1000)
    .option('--import-small <count>', 'rows of the smaller import', whole(1, COUNT_MAX), 100_000)
    .option('--import-large <count>', 'rows of the larger import', whole(1, COUNT_MAX), 1_000_000)
    .optionsGroup('Console (Tarry only, with the sizes and --calls of Control):')
    .addOption(
      new Option('--console', "measure the console's overview and list instead (--pending-large 10000000, --calls 100)")
        .conflicts([...COMPARING, 'control', 'overhead', 'postgres', 'scale'])
        .implies({ pendingLarge: 10_000_000, calls: 100 }),
    )
    .optionsGroup('Overhead (Tarry only):')
    .addOption(
      new Option('--overhead', 'measure what authorisation, metrics and history cost instead').conflicts([
        ...COMPARING,
        'control',
      ]),
    )
    .option('--rounds <count>', 'pairs of rounds with and without what is measured', whole(1, 10_000), 300)
    .option('--round-count <count>', 'messages in a round', whole(1, COUNT_MAX), 20_000)
    .optionsGroup('Front (with --rabbitmq, --rounds and --round-count):')
    .addOption(
      new Option(
        '--front',
        'measure what the front costs, before a RabbitMQ, instead (--rounds 20, --round-count 50000)',
      )
        .conflicts(['contenders', 'works', 'url', 'control', 'console', 'overhead', 'postgres', 'scale'])
        .implies({ rounds: 20, roundCount: 50_000 }),
    )
    .optionsGroup('Kafka (with --rounds, --round-count and --backlog):')
    .addOption(
      new Option(
        '--kafka',
        'compare a delay through Kafka with a plain copy instead (--rounds 10, --round-count 100000)',
      )
        .conflicts([...COMPARING, 'control', 'console', 'overhead', 'front', 'postgres', 'scale'])
        .implies({ rounds: 10, roundCount: 100_000 }),
    )
    .optionsGroup('RocketMQ (with --rounds, --round-count, --backlog and --unconfirmed):')
    .addOption(
      new Option('--rocketmq', 'compare scheduling over remoting with AMQP instead (--rounds 20, --round-count 50000)')
        .conflicts([...COMPARING, 'control', 'console', 'overhead', 'front', 'kafka', 'postgres', 'scale'])
        .implies({ rounds: 20, roundCount: 50_000 }),
    )
    .optionsGroup('PostgreSQL (a count of 0 skips its part):')
    .addOption(
      new Option(
        '--postgres',
        `compare with pg-boss on a temporary PostgreSQL instead (--timeout ${POSTGRES_TIMEOUT_SECONDS})`,
      )
        .conflicts([...COMPARING, 'control', 'overhead'])
        .implies({ timeout: POSTGRES_TIMEOUT_SECONDS, latenessCount: 20_000 }),
    )
    .option('--large-backlog <count>', 'then raise the backlog to this', whole(0, COUNT_MAX), 10_000_000)
    .option('--churn <count>', 'then pass this many through', whole(0, COUNT_MAX), 10_000_000)
    .option('--held-churn <count>', 'then this many, with vacuum held back', whole(0, COUNT_MAX), 1_000_000)
    .optionsGroup('Run:')
    .option('--patience <seconds>', 'longest wait for a reply or an overdue message', whole(1, DAY_SECONDS), 60)
    .option('--timeout <seconds>', 'longest time for one contender', whole(1, DAY_SECONDS), 1800)
    .option('--json', 'print JSON instead of a table')
    .exitOverride();
  addScaleOptions(program, whole, [...COMPARING, 'control', 'overhead', 'postgres']);

  program.parse(args, { from: 'user' });

  const {
    control = false,
    console: views = false,
    overhead = false,
    front = false,
    kafka = false,
    rocketmq = false,
    postgres = false,
    json = false,
    ...settings
  } = program.opts();
  settings.tarryBurst ??= Math.min(TARRY_BURST_FACTOR * settings.burst, COUNT_MAX);
  for (const flag of ['pid', 'method']) {
    if (!settings.url && program.getOptionValueSource(flag) === 'cli') program.error(`error: --${flag} needs --url`);
  }
  if (settings.backlog < settings.runs) program.error('error: --backlog must be at least --runs');
  if (postgres && settings.largeBacklog > 0 && settings.largeBacklog <= settings.backlog) {
    program.error('error: --large-backlog must be more than --backlog, or 0 to skip it');
  }
  return { settings: settings as Settings, control, views, overhead, front, kafka, rocketmq, postgres, json };
}

function whole(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

function listOf<Name extends string>(names: readonly Name[]): (text: string) => Name[] {
  return (text) => {
    const list = [...new Set(text.split(','))] as Name[];
    if (list.every((name) => names.includes(name))) return list;
    throw new InvalidArgumentError(`It must be one or more of ${names.join(', ')}, with commas between.`);
  };
}

function amqpUrl(text: string): string {
  if (/^amqps?:\/\/[^/]/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('It must look like amqp://user:password@host:port/vhost.');
}
