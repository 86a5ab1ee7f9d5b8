import { orRefusal, Refusal } from '../errors.ts';
import { routingKeysOf } from '../message/address.ts';
import { type Content, newContent } from '../message/content.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { GROUP_HEADER, groupIn } from '../message/labels.ts';
import { type Edits, field } from '../message/table.ts';
import { ttlOf } from '../message/timing.ts';

const PREFIX = 'x-unusable-';

/** A parked message can be replayed, so what a queue could not read is moved to headers that mean nothing. */
export function defused(content: Content): Content {
  const message = { content, journey: JUST_PUBLISHED };
  const fails = (read: () => unknown): boolean => orRefusal(read) instanceof Refusal;
  let { properties } = content;
  const { headers } = properties;
  const names = [
    ...(fails(() => routingKeysOf(message)) ? ['CC', 'BCC'] : []),
    ...(fails(() => groupIn(headers)) ? [GROUP_HEADER] : []),
  ].filter((name) => headers.has(name));
  const edits = names.flatMap((name): Edits => {
    return [
      [name, undefined],
      [PREFIX + name, headers.get(name)],
    ];
  });
  if (fails(() => ttlOf(message))) {
    edits.push([`${PREFIX}expiration`, field.text(properties.get('expiration') as string)]);
    properties = properties.with({ expiration: undefined });
  }
  return edits.length === 0 ? content : newContent({ ...content, properties: properties.withHeaders(edits) });
}
