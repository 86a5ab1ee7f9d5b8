import { BRIDGE_ROLES, BRIDGE_STATES } from '../../core/bridging/status.ts';
import { choice, object, optional, text, timestamp, whole } from './parts.ts';

export const Bridge = object(
  {
    role: choice(BRIDGE_ROLES, 'With `vhost` and `name`, it tells one bridge from another.'),
    kind: text('What is on the far side, such as `rabbitmq`.'),
    name: text("A sink's is also that of its queue."),
    vhost: optional(text('Absent for the front, which serves all.')),
    address: text('Of the far side, with no secret in it.'),
    state: choice(
      BRIDGE_STATES,
      '`standby`: another node does the work. `blocked`: the far side has asked for a pause. `failing`: it is being retried.',
    ),
    since: timestamp('When it entered that state.'),
    lastError: optional(
      object(
        { message: text('What went wrong.'), at: timestamp('When it last did.') },
        { description: 'It stays after the bridge has recovered.' },
      ),
    ),
    counts: object(
      {
        messages: whole("Confirmed by a sink's far side, or stored from a source or through the front."),
        parked: whole('Refused for good, or unusable.'),
        errors: whole('Failed attempts.'),
      },
      { description: 'Since this node started.' },
    ),
    lag: object(
      {
        messages: optional(whole("Waiting in a sink's queue, or at a source's far side.")),
        ms: optional(whole('How long the first of them has waited.')),
      },
      { description: 'Each is absent where it is not known.' },
    ),
  },
  { title: 'Bridge', description: 'The front, a sink or a source, as the node that answers sees it.' },
);
