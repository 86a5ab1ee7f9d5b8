import type { CommandSpec } from './command.ts';

/** Every command but `serve`, in the order of the help. The files that declare them import no code that runs them. */
export const COMMANDS: readonly CommandSpec[] = [];
