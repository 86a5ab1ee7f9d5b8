import type { Advisory } from '../../api/admin-types.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { Failure, ignoring } from '../failure.ts';
import { count } from '../words.ts';

/** A node belongs to no vhost. */
type Finding = Advisory & { vhost?: string };

export async function doctor(context: Context, flags: { vhost?: string; strict?: boolean }): Promise<void> {
  const { out, signal, timezone } = context;
  const tarry = await context.connect();
  const vhosts = flags.vhost === undefined ? await tarry.vhosts({ signal }) : [flags.vhost];
  // A clean bill of health would be false.
  if (vhosts.length === 0)
    throw new Failure('access-refused', 'you have permissions in no vhost, so none was examined');
  const found = new Map<string, Finding>();
  for (const vhost of vhosts) {
    for (const advisory of await tarry.withVhost(vhost).advisories({ signal })) {
      const finding: Finding = advisory.subject.kind === 'node' ? advisory : { vhost, ...advisory };
      found.set(JSON.stringify([finding.vhost, finding.code, finding.subject]), finding);
    }
  }
  const advisories = [...found.values()];
  const verdict = `Found ${advisories.length > 0 ? count(advisories.length, 'likely mistake') : 'nothing wrong'}`;
  const lines = [
    ...advisories.flatMap((each) => linesOf(each, timezone)),
    `${verdict} in ${count(vhosts.length, 'vhost')}.`,
  ];
  await out.result({ advisories }, lines).catch(ignoring('closed-pipe'));
  if (flags.strict && advisories.length > 0)
    throw new Failure('advisories', 'there are advisories, and --strict is set');
}

function linesOf({ vhost, code, subject, explanation, remedy, seenAt }: Finding, timezone: string): string[] {
  return [
    `${code}: ${subject.kind} ${subject.name}${vhost === undefined ? '' : ` in vhost ${vhost}`}`,
    `  ${explanation}`,
    `  Remedy: ${remedy}`,
    ...(seenAt ? [`  Last seen: ${localTime(seenAt, timezone)} ${timezone}`] : []),
    '',
  ];
}
