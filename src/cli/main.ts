#!/usr/bin/env node
import { Command } from 'commander';
import type { Flags } from '../config/load.ts';
import { CONFIG_VARIABLE, flagOf, SETTINGS } from '../config/settings.ts';
import { SetupError } from '../core/errors.ts';
import { printable } from '../printable.ts';
import { VERSION } from '../version.ts';
import { watchSignals } from './signals.ts';

const EXAMPLES = `
Examples:
  tarry serve
  tarry serve --data /var/lib/tarry --amqp-port 5673 --vhosts /test,shop
  TARRY_LOG_LEVEL=debug tarry serve --config tarry.yaml`;

const SOURCES = `
Each setting is also a variable (--amqp-port is TARRY_AMQP_PORT) and a key in
the YAML file (amqpPort). Flags beat variables, which beat the file.`;

function complain(message: string): void {
  process.stderr.write(`tarry: ${printable(message)}\n`);
}

const program = new Command('tarry')
  .description('A message broker for "deliver this later" that speaks to RabbitMQ clients.')
  .version(VERSION)
  .addHelpText('after', EXAMPLES)
  .configureOutput({
    outputError: (text) =>
      complain(
        text
          .replace(/^error: /, '')
          .trim()
          .replaceAll('\n', ' '),
      ),
  });

const serveCommand = program
  .command('serve')
  .description('run the broker')
  .option('--config <file>', `YAML file of settings; also ${CONFIG_VARIABLE}`)
  .addHelpText('after', `${SOURCES}\n${EXAMPLES}`)
  .action(async (flags: Flags) => {
    // Before the slow import, so that an early signal is a clean stop too.
    const signals = watchSignals(process);
    const { serve } = await import('./serve.ts');
    // A forced stop leaves handles open, so the process would not end by itself.
    process.exit(await serve(flags, signals));
  });
for (const setting of Object.values(SETTINGS)) {
  // Commander is not told the default, which would then beat the variable and the file.
  serveCommand.option(`${flagOf(setting)} <${setting.placeholder}>`, `${setting.help} (default: ${setting.fallback})`);
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  complain(error.message);
  process.exit(1);
}
