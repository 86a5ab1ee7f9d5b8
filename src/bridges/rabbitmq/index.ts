import { SetupError } from '../../core/errors.ts';
import type { ContentParts } from '../../core/message/content.ts';
import type { BridgeKind, SinkPlan } from '../kind.ts';
import { parseAddress } from './address.ts';
import { intakePlan } from './intake.ts';
import { outletPlan } from './outlet.ts';
import { addressed, targetOf, targetOption } from './target.ts';
import { withoutUserId } from './user-ids.ts';

/** All of a vhost's releases share one way out, which a single full queue must not close. */
const RELEASE_NACKS_MAX = 3;
const PERSISTENT = 2;

export const kind: BridgeKind = {
  sink(url, options) {
    const target = targetOption(options);
    const plan = outletPlan(parseAddress(url), {
      connectionName: 'Tarry sink',
      // A full queue is the far side's way to slow a sink down.
      nacksMax: Number.POSITIVE_INFINITY,
      // A user of Tarry is not RabbitMQ's user of the same name.
      prepare: (message) => persistent(withoutUserId(addressed(target, message))),
    });
    return { ...plan, checkTarget: (headers) => void targetOf(target, headers) };
  },

  source(url, options) {
    const queue = options.name('queue');
    if (!queue) throw new SetupError('queue: is missing; name the queue on RabbitMQ that Tarry is to consume');
    return intakePlan(parseAddress(url), queue);
  },
};

/** Tarry keeps a message whatever its delivery mode, so its users have no habit of setting one. */
function persistent(message: ContentParts): ContentParts {
  const { properties } = message;
  return properties.get('deliveryMode')
    ? message
    : { ...message, properties: properties.with({ deliveryMode: PERSISTENT }) };
}

/** Sends what was scheduled through the front in one vhost to where its client published it. */
export function releaseTo(url: URL, vhost: string): SinkPlan {
  const rules = { connectionName: 'Tarry release', nacksMax: RELEASE_NACKS_MAX };
  return outletPlan({ ...parseAddress(url), vhost }, { ...rules, prepare: (message) => message });
}
