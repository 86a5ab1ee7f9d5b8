/* What `verify`, `repair` and the broker make of one damaged directory, held against what its owner was told. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { spawnTarry, tarryReady } from '../../bench/servers/tarry.ts';
import { connect } from '../../src/client/index.ts';
import { Side } from '../../src/maintenance/side.ts';
import { type Position, Source } from '../../src/migrate/source.ts';
import { UNPLACED_FILE } from '../../src/repair/loss-files.ts';
import { repair } from '../../src/repair/repair.ts';
import { verify } from '../../src/repair/verify.ts';
import { filesIn } from './harm.ts';
import { holdingsOf, READY, type Specimen } from './specimen.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };

export type Fate = 'refused' | 'reported' | 'harmless';
type Found = readonly (readonly [body: string, place: string])[];

export interface Trial {
  readonly specimen: Specimen;
  readonly data: string;
  readonly signal: AbortSignal;
  complain(problem: string): void;
}

export async function runTrial(trial: Trial): Promise<Fate> {
  const { data, signal, complain } = trial;
  const files = await filesIn(data);
  const problems = await problemsOf(data, signal);
  await tryRepair(trial);
  if (!isDeepStrictEqual(await filesIn(data), files)) complain('verify or repair changed the store');
  const fate = await tryBroker(trial);
  if (fate === 'refused' && !isDeepStrictEqual(await filesIn(data), files)) complain('a refusal changed the store');
  if (fate !== 'harmless' && problems.length === 0) complain(`verify found nothing, but the damage was ${fate}`);
  return fate;
}

export async function problemsOf(path: string, signal: AbortSignal): Promise<readonly string[]> {
  return (await verify({ place: { shown: path, url: undefined }, signal, onProgress() {} })).problems;
}

async function tryBroker({ specimen, data, signal, complain }: Trial): Promise<Fate> {
  const server = spawnTarry({ data });
  const lines: string[] = [];
  server.onLine((line) => lines.push(line));
  let found: Found | undefined;
  try {
    const address = await tarryReady(server, signal).catch(() => signal.throwIfAborted());
    if (address) found = await holdingsOf(connect(`http://guest:guest@${LOOPBACK}:${address.httpPort}`));
  } finally {
    await server.stop();
  }
  const reports = lines.filter((line) => /corrupt: /.test(line));
  if (!found) {
    if (reports.length === 0) complain(`the broker stopped without saying "corrupt": ${lines.join(' ')}`);
    return 'refused';
  }
  const { invented, stale, missing } = compare(specimen, found);
  if (invented > 0) complain(`the broker served ${invented} bodies that were never sent`);
  if (missing.length > 0 && reports.length === 0) complain(`${missing.length} messages were lost in silence`);
  if (stale > 0 && !reports.some((line) => line.includes('unreadable'))) {
    complain(`${stale} messages are back from before a cancel, a move or an ack`);
  }
  return reports.length > 0 ? 'reported' : 'harmless';
}

async function tryRepair({ specimen, data, signal, complain }: Trial): Promise<void> {
  const to = `${data}-repaired`;
  const result = await repair({ from: { shown: data, url: undefined }, to, log, signal, onProgress() {} });
  for (const problem of await problemsOf(to, signal)) complain(`in the repaired store, ${problem}`);
  const { invented, stale, missing } = compare(specimen, await storedIn(to, signal));
  if (invented > 0) complain(`the repair saved ${invented} bodies that were never sent`);
  if (stale > result.doubtful) complain(`the repair brought back ${stale} messages, and doubts ${result.doubtful}`);
  const unplaced = existsSync(join(to, UNPLACED_FILE)) ? await readFile(join(to, UNPLACED_FILE), 'utf8') : '';
  const gone = missing.filter((body) => !unplaced.includes(body));
  if (gone.length <= result.withoutBody) return;
  if (!result.changesLost) complain(`the repair lost ${gone.length} messages, and names ${result.withoutBody}`);
  const names = [...(await filesIn(data)).keys()].filter((name) => name.startsWith('bodies'));
  const bodies = Buffer.concat(await Promise.all(names.map((name) => readFile(join(data, name)))));
  const readable = gone.filter((body) => bodies.includes(body)).length;
  if (readable > 0) complain(`the repair left ${readable} readable messages behind`);
}

/** `missing` are those of which there is no version at all. */
function compare({ holdings, sent }: Specimen, all: Found): { invented: number; stale: number; missing: string[] } {
  const found = all.filter(([body]) => body !== '');
  const bodies = new Set(found.map(([body]) => body));
  return {
    invented: found.filter(([body]) => !sent.has(body.trimEnd())).length,
    stale: found.filter(([body, place]) => holdings.get(body) !== place).length + found.length - bodies.size,
    missing: [...holdings.keys()].filter((body) => !bodies.has(body)),
  };
}

/** With no broker, which would take several times as long to start. */
async function storedIn(path: string, signal: AbortSignal): Promise<Found> {
  const side = await Side.open({ shown: path, url: undefined }, log, signal);
  try {
    const source = await Source.of(side);
    const found: [string, string][] = [];
    for (let position: Position = { part: 'entries' }; position.part === 'entries'; ) {
      const { contents = [], added = [], next } = await source.read(position);
      const bodies = new Map(contents.map(({ ref, body }) => [ref, String(body)]));
      for (const entry of added) {
        found.push([bodies.get(entry.ref) ?? '', 'lane' in entry ? new Date(entry.dueAt).toISOString() : READY]);
      }
      position = next;
    }
    return found;
  } finally {
    await side.close();
  }
}
