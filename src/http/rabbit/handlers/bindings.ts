import { createHash } from 'node:crypto';
import { unescape as decodeLeniently } from 'node:querystring';
import { problem } from '../../../api/problem.ts';
import type { Description } from '../../../core/admin/description.ts';
import { Table } from '../../../core/message/table.ts';
import type { BindingOptions } from '../../../core/topology/exchange-commands.ts';
import { Answer, type Call, found, gatherDescribed, type Handlers, sessionOf } from '../call.ts';
import { exchangeNamed, plainTable } from '../values.ts';
import { describeExchange } from './exchanges.ts';
import { describeQueue } from './queues.ts';

type Binding = BindingOptions & { readonly vhost: string };
type Ends = Pick<Binding, 'source' | 'destinationKind' | 'destination'>;
type EndNames = 'vhost' | 'exchange' | 'kind' | 'destination';

export const bindings = {
  'GET /api/bindings': listBindings,
  'GET /api/bindings/{vhost}': listBindings,
  async 'GET /api/exchanges/{vhost}/{exchange}/bindings/source'(call) {
    const name = exchangeNamed(call.names.exchange);
    const description = name === '' ? await sessionOf(call).admin.describe() : await describeExchange(call);
    return bindingsIn(description)
      .filter(({ source }) => source === name)
      .map(bindingView);
  },
  'GET /api/exchanges/{vhost}/{exchange}/bindings/destination': async (call) =>
    (await describeExchange(call)).bindings
      .filter(
        ({ destinationKind, destination }) => destinationKind === 'exchange' && destination === call.names.exchange,
      )
      .map(bindingView),
  'GET /api/queues/{vhost}/{queue}/bindings': async (call) => bindingsIn(await describeQueue(call)).map(bindingView),
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}': async (call) => (await between(call)).map(bindingView),
  async 'POST /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}'(call) {
    const { body, names } = call;
    const binding = { ...endsOf(call), routingKey: body.name('routing_key', ''), arguments: body.fields('arguments') };
    await sessionOf(call).bind(binding);
    return new Answer(201, undefined, [names.destination, keyOf(binding)].map(encodeURIComponent).join('/'));
  },
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}': async (call) => bindingView(await named(call)),
  async 'DELETE /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}'(call) {
    const session = sessionOf(call);
    const ends = endsOf(call);
    const [routingKey, digest] = partsOf(call.names.key);
    const seen = await matching(call);
    // To unbind takes only the right to write to the destination, so a binding may be one that the caller cannot see.
    const isHidden = !session.rights.maySee({ kind: ends.destinationKind, name: ends.destination });
    const binding = isHidden && digest === '' ? { routingKey, arguments: Table.EMPTY } : found(seen, 'such binding');
    await session.unbind({ ...ends, routingKey: binding.routingKey, arguments: binding.arguments });
  },
} satisfies Partial<Handlers>;

function listBindings(call: Call): Promise<object[]> {
  return gatherDescribed(call, (description) => bindingsIn(description).map(bindingView));
}

/** With those of the default exchange, which are not stored. */
function bindingsIn({ queues, bindings }: Description): Binding[] {
  const implicit = queues.map(
    ({ definition: { vhost, name } }): Binding => ({
      vhost,
      source: '',
      destinationKind: 'queue',
      destination: name,
      routingKey: name,
      arguments: Table.EMPTY,
    }),
  );
  return [...implicit, ...bindings];
}

function endsOf({ names: { exchange, kind, destination } }: Call<EndNames>): Ends {
  const source = exchangeNamed(exchange);
  if (kind === 'q') return { source, destinationKind: 'queue', destination };
  if (kind === 'e') return { source, destinationKind: 'exchange', destination: exchangeNamed(destination) };
  throw problem('not-found', 'a binding leads to a queue, written /q/NAME, or to an exchange, written /e/NAME');
}

async function between(call: Call<EndNames>): Promise<Binding[]> {
  const { source, destinationKind: kind, destination: name } = endsOf(call);
  return bindingsIn(await sessionOf(call).admin.describe({ kind, name })).filter(
    (binding) => binding.source === source && binding.destinationKind === kind && binding.destination === name,
  );
}

async function matching(call: Call<EndNames | 'key'>): Promise<Binding | undefined> {
  const [routingKey, digest] = partsOf(call.names.key);
  return (await between(call)).find((binding) => binding.routingKey === routingKey && digestOf(binding) === digest);
}

async function named(call: Call<EndNames | 'key'>): Promise<Binding> {
  return found(await matching(call), 'such binding');
}

function bindingView(binding: Binding): object {
  return {
    source: binding.source,
    vhost: binding.vhost,
    destination: binding.destination,
    destination_type: binding.destinationKind,
    routing_key: binding.routingKey,
    arguments: plainTable(binding.arguments),
    properties_key: keyOf(binding),
  };
}

/** Tells apart the bindings between two ends: the routing key as a form encodes it, then `~` and a digest of any arguments. */
function keyOf(binding: BindingOptions): string {
  const encoded = new URLSearchParams({ '': binding.routingKey }).toString().slice(1).replaceAll('*', '%2A');
  const digest = digestOf(binding);
  return encoded && !digest ? encoded : `${encoded}~${digest}`;
}

/** Scripts often give a routing key as it is, so one that needs no decoding is found too. */
function partsOf(key: string): [routingKey: string, digest: string] {
  const [encoded = '', ...rest] = key.split('~');
  return [decodeLeniently(encoded.replaceAll('+', ' ')), rest.join('~')];
}

function digestOf(binding: BindingOptions): string {
  const identity = binding.arguments.identity();
  return identity && createHash('sha256').update(identity).digest('base64url').slice(0, 16);
}
