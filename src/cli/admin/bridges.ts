import type { Bridge } from '../../api/admin-types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { Failure, ignoring } from '../failure.ts';
import { type Column, table } from '../table.ts';
import { count } from '../words.ts';

const COLUMNS: Column<Bridge>[] = [
  { title: 'ROLE', cell: ({ role }) => role },
  { title: 'NAME', cell: ({ name }) => name },
  { title: 'VHOST', cell: ({ vhost }) => vhost },
  { title: 'STATE', cell: ({ state }) => state },
  { title: 'LAG', cell: lagOf, alignRight: true },
  { title: 'MESSAGES', cell: ({ counts }) => count(counts.messages), alignRight: true },
  { title: 'PARKED', cell: ({ counts }) => count(counts.parked), alignRight: true },
  { title: 'ADDRESS', cell: ({ address }) => address },
];

export async function bridges(context: Context, flags: { vhost?: string; strict?: boolean }): Promise<void> {
  const { out, signal, timezone } = context;
  const all = await (await context.connect()).bridges({ signal });
  const chosen = all.filter(({ vhost }) => vhost === undefined || vhost === (flags.vhost ?? vhost));
  const lines = [...table(COLUMNS)(chosen), ...chosen.flatMap((bridge) => errorLines(bridge, timezone))];
  await out.result({ bridges: chosen }, lines).catch(ignoring('closed-pipe'));
  if (chosen.length === 0) out.note('There are no bridges. For the front, sinks and sources, see: tarry serve --help');
  if (flags.strict && chosen.some(({ state }) => state === 'failing' || state === 'blocked'))
    throw new Failure('bridge-failing', 'a bridge is failing or blocked, and --strict is set');
}

function lagOf({ lag: { messages, ms = 0 } }: Bridge): string | undefined {
  const waited = ms >= 1000 ? formatDuration(ms - (ms % 1000)) : undefined;
  return messages === undefined ? waited : `${count(messages)}${waited ? ` for ${waited}` : ''}`;
}

function errorLines({ role, name, vhost, lastError, counts }: Bridge, timezone: string): string[] {
  if (!lastError) return [];
  const who = vhost === undefined ? `The ${role}` : `The ${role} ${name} in vhost ${vhost}`;
  const when = `${localTime(lastError.at, timezone)} ${timezone}`;
  return ['', `${who} has had ${count(counts.errors, 'error')}, the last at ${when}:`, `  ${lastError.message}`];
}
