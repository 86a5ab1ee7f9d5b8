import { type Command, Option } from 'commander';
import type { CommandSpec, Flag } from './command.ts';
import { usage } from './failure.ts';
import { CONNECTION_FLAGS, flagName, JSON_FLAG } from './flags.ts';

export interface Invocation {
  spec: CommandSpec;
  flags: Record<string, unknown>;
  positionals: unknown[];
}

export function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`;
}

/** Teaches commander a command. Parsing runs nothing: it only tells `chosen` what was asked for. */
export function register(parent: Command, spec: CommandSpec, chosen: (invocation: Invocation) => void): void {
  const command = parent
    .command(spec.usage)
    .description(spec.summary)
    .addHelpText('after', `${spec.notes ? `\n${spec.notes}\n` : ''}${examplesText(spec.examples)}`)
    .action(() => chosen({ spec, flags: flagsOf(command), positionals: command.processedArgs }));
  for (const flag of [...(spec.flags ?? []), ...(spec.standalone ? [] : CONNECTION_FLAGS), JSON_FLAG]) {
    command.addOption(optionOf(command, flag));
  }
  for (const subcommand of spec.subcommands ?? []) register(command, subcommand, chosen);
  if (spec.subcommands === undefined) return;
  // Commander would call a mistyped subcommand "too many arguments".
  command.allowExcessArguments().hook('preAction', (_command, acting) => {
    if (acting !== command || command.args.length === 0) return;
    const known = command.commands.map((each) => each.name()).join(', ');
    throw usage(`unknown command '${command.name()} ${command.args[0]}'; use one of ${known}`);
  });
}

/** A subcommand's flags may also come before its name. */
function flagsOf(command: Command): Invocation['flags'] {
  const outer = command.parent?.opts() ?? {};
  const twice = Object.keys(command.opts()).find((key) => typeof outer[key] === 'string');
  if (twice !== undefined) throw usage(`${flagName(twice)} is given twice; give it once`);
  return command.optsWithGlobals();
}

function optionOf(command: Command, { usage: syntax, help, repeats, mayBeEmpty, choices }: Flag): Option {
  const option = new Option(syntax, choices ? `${help} (${choices.join(', ')})` : help);
  if (!option.required) return option;
  return option.argParser((value: string, earlier: string | string[] | undefined) => {
    if (value === '' && !mayBeEmpty) throw usage(`${option.long} is empty; give it a value`);
    if (!mayBeEmpty && command.options.some(({ long }) => long === value)) {
      throw usage(`${option.long} has no value, and is followed by ${value}; give it one`);
    }
    if (choices && !choices.includes(value))
      throw usage(`${option.long} is "${value}"; use one of ${choices.join(', ')}`);
    if (repeats) return [...(earlier ?? []), value];
    if (earlier !== undefined) throw usage(`${option.long} is given twice; give it once`);
    return value;
  });
}
