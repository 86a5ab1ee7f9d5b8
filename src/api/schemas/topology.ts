import Type from 'typebox';
import { MATCH_TYPES } from '../../core/routing/matchers.ts';
import type * as T from '../types.ts';
import { LANE } from './messages.ts';
import { choice, flag, name, object, optional, record, shortText, text, timestamp, whole } from './parts.ts';
import { PENDING, QUEUE } from './queues.ts';
import { RULE } from './rules.ts';

export const Allowed = object(
  {
    configure: flag('Declare and delete it.'),
    write: flag('Bind to it.'),
    read: flag('Bind from it, see its messages, receive and purge.'),
    schedule: flag('Send to it, and cancel or move what is pending in its lane.'),
    pause: flag('Pause and resume its lane, and set its rate.'),
  },
  { title: 'Allowed', description: 'What the caller may do with one queue or exchange.' },
);

const Release = object(RULE, { description: "Of its lane, together with the vhost's." });
const ExchangeArguments = record<T.HeaderValue>('As in AMQP: `alternate-exchange`, `x-delayed-type`.');
const AutoDelete = flag('It goes with its last binding.');
const Internal = flag('Only other exchanges may route to it.');

export const ExchangeInput = object(
  {
    type: optional(
      choice(
        [...MATCH_TYPES, 'x-delayed-message'],
        '`direct` unless set. The last needs the argument `x-delayed-type`.',
      ),
    ),
    durable: optional(flag('True unless set.')),
    autoDelete: optional(AutoDelete),
    internal: optional(Internal),
    arguments: optional(ExchangeArguments),
  },
  { title: 'ExchangeInput', examples: [{ type: 'topic' }] },
);

const TopologyExchange = object(
  {
    name: text('Empty for the default exchange, which leads to every queue by its name.'),
    type: text('As it was declared.'),
    durable: flag('It outlives a restart.'),
    autoDelete: AutoDelete,
    internal: Internal,
    builtIn: flag('The broker made it, and it cannot be deleted.'),
    arguments: ExchangeArguments,
    policy: QUEUE.policy,
    topic: optional(Type.Literal(true, { description: "It is a topic's." })),
    ...PENDING,
    release: Release,
    rules: object(
      {
        match: choice(MATCH_TYPES, 'How it routes.'),
        delayed: flag('It holds back messages that have an `x-delay`.'),
        alternate: optional(text('The exchange that gets what this one cannot route.')),
      },
      { title: 'ExchangeRules', description: 'What its type, arguments and policy mean.' },
    ),
    may: Allowed,
  },
  { title: 'TopologyExchange' },
);

const QueueRules = object(
  {
    type: choice(['classic', 'quorum'], 'As it was declared.'),
    ttl: optional(whole('How long a message may wait.')),
    expires: optional(whole('How long the queue may go unused.')),
    lengthMax: optional(whole('Ready messages.')),
    lengthBytesMax: optional(whole('Their bodies together.')),
    overflow: choice(['drop-head', 'reject-publish', 'reject-publish-dlx'], 'What happens at either limit.'),
    deadLetter: optional(
      object({
        exchange: text('Where dead letters go.'),
        routingKey: optional(text('Without one, a message keeps its own.')),
      }),
    ),
    retryDelays: optional(Type.Array(whole('The waits of a rejected message, in turn.'))),
    deliveryLimit: optional(whole('How many times a message may come back.')),
    priorityMax: optional(whole('The highest priority that counts.')),
    singleActiveConsumer: flag('One consumer gets messages, and the others wait.'),
  },
  { title: 'QueueRules', description: 'What its arguments and policy mean together. Times are milliseconds.' },
);

const TopologyQueue = object(
  {
    ...QUEUE,
    release: Release,
    rules: QueueRules,
    deadLetterTarget: flag('The dead letters of some queue that the caller sees can arrive here.'),
    sink: optional(Type.Literal(true, { description: 'A sink takes its messages to an outside destination.' })),
    may: Allowed,
  },
  { title: 'TopologyQueue' },
);

const BindingArguments = record<T.HeaderValue>('For a headers exchange: `x-match`, and the headers to match.');

export const BindingInput = object(
  {
    queue: optional(name('The queue that it leads to. Give this or `exchange`.')),
    exchange: optional(name('The exchange that it leads to.')),
    routingKey: optional(shortText('Empty unless set.')),
    arguments: optional(BindingArguments),
  },
  { title: 'BindingInput', examples: [{ queue: 'orders.timeout', routingKey: 'order.*' }] },
);

const Binding = object(
  {
    source: text('An exchange.'),
    destination: object(LANE),
    routingKey: text('The key, or for a topic exchange the pattern.'),
    arguments: BindingArguments,
  },
  { title: 'Binding' },
);

const FrontExchange = object(
  { name: text('As the upstream knows it.'), type: text('Its `x-delayed-type`.'), ...PENDING },
  {
    title: 'FrontExchange',
    description: 'An exchange of the upstream that was declared through the front as delayed.',
  },
);

export const Topology = object(
  {
    exchanges: Type.Array(TopologyExchange),
    queues: Type.Array(TopologyQueue),
    bindings: Type.Array(Binding),
    front: optional(
      object(
        { queue: text('What falls due passes through it on its way upstream.'), exchanges: Type.Array(FrontExchange) },
        { description: 'Set once the front has been used in this vhost.' },
      ),
    ),
  },
  { title: 'Topology', description: 'As far as the caller may see it.' },
);

export const Consumer = object(
  {
    queue: text("The queue's name."),
    tag: text('Names it on its channel.'),
    node: text('The id of the node that it is connected to.'),
    active: flag('False while it waits behind a single active consumer.'),
    exclusive: flag('The queue may have no other.'),
    noAck: flag('A message is gone once it is sent.'),
    priority: whole('Higher ones are served first.', Number.MIN_SAFE_INTEGER),
    prefetch: whole('0 for no limit.'),
    user: optional(text('Whose it is.')),
    connection: optional(text("Its connection's name.")),
    channel: optional(whole("Its channel's number.")),
  },
  { title: 'Consumer', description: 'The last three are shown to that user, and to the monitoring role.' },
);

export const Connection = object(
  {
    name: text('Made of both endpoints.'),
    clientName: optional(text('The `connection_name` that the client gave.')),
    user: text('Who logged in.'),
    peer: object({ address: text("The client's address."), port: whole("The client's port.") }),
    connectedAt: timestamp('When it was opened.'),
    channels: whole('Those that are open.'),
    tls: flag('Whether it is encrypted.'),
    heartbeat: whole('Milliseconds, and 0 for none.'),
    clientProperties: record<T.HeaderValue>('What the client said of itself.'),
  },
  { title: 'Connection' },
);
