import type { CommandSpec } from '../command.ts';

export const VERIFY: CommandSpec = {
  usage: 'verify <dir-or-url>',
  summary: 'check all of a store for damage',
  standalone: true,
  notes: `It changes nothing, and exits with 1 if it finds damage. A data directory needs
its broker stopped. Nodes on PostgreSQL may go on running.`,
  examples: ['tarry verify /var/lib/tarry', 'tarry verify postgres://tarry@db/shop'],
  load: async () => (await import('./run.ts')).runVerify,
};

export const REPAIR: CommandSpec = {
  usage: 'repair <dir-or-url>',
  summary: 'save what is readable of a damaged store',
  standalone: true,
  flags: [{ usage: '--to <dir>', help: 'the data directory to make, which must be new or empty' }],
  notes: `Stop every broker first. The damaged store is left as it was. If changes were
lost, messages that were cancelled or acked may come back.`,
  examples: ['tarry repair /var/lib/tarry --to /var/lib/tarry-repaired'],
  load: async () => (await import('./run.ts')).runRepair,
};
