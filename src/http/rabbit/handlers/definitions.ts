import { exportDefinitions, importDefinitions } from '../../../core/admin/definitions.ts';
import type { Unsupported } from '../../../core/admin/definitions-import.ts';
import { quote } from '../../../core/time/typed.ts';
import { TABLE_JSON } from '../body.ts';
import { Answer, type Call, type Handlers } from '../call.ts';
import { versions } from '../values.ts';

/** In the reason and in the log. The answer has them all. */
const TOLD_MAX = 100;

export const definitions = {
  'GET /api/definitions': download,
  'GET /api/definitions/{vhost}': download,
  'POST /api/definitions': upload,
  'POST /api/definitions/{vhost}': upload,
} satisfies Partial<Handlers>;

async function download({ broker, login, names: { vhost }, version }: Call): Promise<object> {
  return { ...versions(version), ...(await exportDefinitions(broker, login, { vhost, json: TABLE_JSON })) };
}

/** Tools do not show the body of a success, so a file of which something was skipped is answered as a failure. */
async function upload({ broker, login, log, names: { vhost }, body }: Call): Promise<Answer | undefined> {
  const report = await importDefinitions(broker, login, body.json, { vhost, json: TABLE_JSON });
  const { unsupported } = report;
  if (unsupported.length === 0) return undefined;
  const lines = unsupported.slice(0, TOLD_MAX).map(({ kind, name, vhost: within, outcome, reason }) => {
    const subject = `${kind} ${quote(name)}${within === undefined ? '' : ` in vhost ${quote(within)}`}`;
    return `${subject} was ${outcome === 'skipped' ? outcome : 'imported in part'}: ${reason}`;
  });
  if (unsupported.length > TOLD_MAX) lines.push(`and ${unsupported.length - TOLD_MAX} more`);
  for (const line of lines) log.warn({ by: login.user }, `definitions: ${line}`);
  if (!unsupported.some(isLoss)) return new Answer(200, report);
  const reason = ['everything was imported, but for this:', ...lines].join('\n');
  return new Answer(400, { error: 'bad_request', reason, ...report });
}

/** Global parameters do not count: every export has some, such as the id of its cluster. */
function isLoss({ outcome, kind, vhost }: Unsupported): boolean {
  return outcome === 'skipped' && !(kind === 'parameter' && vhost === undefined);
}
