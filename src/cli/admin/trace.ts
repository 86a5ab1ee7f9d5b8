import type { TracedMessage, TraceEvent, Tracing } from '../../api/admin-types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { shellWord } from '../commands/present.ts';
import { localTime } from '../commands/times.ts';
import { Failure, ignoring } from '../failure.ts';
import { table } from '../table.ts';

export async function trace(context: Context, _flags: object, name: string): Promise<void> {
  const { out, signal, timezone } = context;
  const tarry = await context.connect();
  const result = await tarry.trace(name, { signal });
  const { tracing, messages } = result;
  if (messages.length === 0) {
    throw new Failure('not-found', `there is no history of '${name}': ${whyNone(tracing, tarry.vhost)}`);
  }
  const lines = messages.flatMap((message) => ['', ...linesOf(message, timezone)]).slice(1);
  await out.result(result, lines).catch(ignoring('closed-pipe'));
  if (!tracing.enabled) out.note('Tracing is off now, so later events are missing.');
}

function whyNone({ retention }: Tracing, vhost: string): string {
  if (retention === undefined) {
    return `tracing is off; to record from now on, run: tarry vhosts tracing ${shellWord(vhost)} on`;
  }
  return `nothing that you may read has happened to it in the last ${formatDuration(retention)} while tracing was on`;
}

function linesOf({ id, key, events, truncated }: TracedMessage, timezone: string): string[] {
  const layout = table<TraceEvent>([
    { title: `WHEN (${timezone})`, cell: ({ at }) => localTime(at, timezone) + at.slice(19, 23) },
    { title: 'WHAT', cell: ({ type }) => type },
    { title: 'WHERE', cell: ({ place }) => `${place.kind} ${place.name}` },
    { title: '', cell: (event) => detailOf(event, timezone) },
  ]);
  return [
    `Message ${id}${key === undefined ? '' : `, key ${key}`}`,
    ...layout(events),
    ...(truncated ? ['It had more events than are kept, so some in the middle are missing.'] : []),
  ];
}

function detailOf({ type, by, dueAt, lateMs, attempt, reason, replacedBy }: TraceEvent, timezone: string): string {
  return [
    by && `by ${by}`,
    dueAt && `due ${localTime(dueAt, timezone)}`,
    lateMs !== undefined && (lateMs > 0 ? `${formatDuration(lateMs)} late` : 'on time'),
    attempt && `${type === 'checked' ? 'check-back' : 'attempt'} ${attempt}`,
    reason,
    replacedBy && `with ${replacedBy}`,
  ]
    .filter(Boolean)
    .join(', ');
}
