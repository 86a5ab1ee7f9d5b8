import type { LaneInfo } from '../../api/types.ts';
import type { Context } from '../command.ts';
import { type Column, fields, table } from '../table.ts';
import { count } from '../words.ts';
import { localTime } from './times.ts';

export function countColumns<Name extends string>(...names: Name[]): Column<Record<Name, number>>[] {
  return names.map((name) => ({ title: name.toUpperCase(), cell: (row) => count(row[name]), alignRight: true }));
}

export async function stats(context: Context): Promise<void> {
  const { out, signal, timezone } = context;
  const tarry = await context.connect();
  const totals = await tarry.stats({ signal });
  const lanes = await tarry.lanes({ signal });
  const summary = fields([
    ['Scheduled', count(totals.scheduled)],
    ['Held', count(totals.held)],
    ['Ready', count(totals.ready)],
    ['Leased', count(totals.leased)],
    ['Parked', count(totals.parked)],
    ['Queues', count(totals.queues)],
    ['Consumers', count(totals.consumers)],
    ['Clock', `${localTime(totals.now, timezone)} ${timezone}`],
  ]);
  const rows = table<LaneInfo>([
    { title: 'PENDING FOR', cell: ({ kind, name }) => `${kind} ${name}` },
    ...countColumns('scheduled', 'held', 'parked'),
  ])(lanes);
  await out.result({ ...totals, lanes }, rows.length > 0 ? [...summary, '', ...rows] : summary);
}
