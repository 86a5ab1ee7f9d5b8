import type { Description, ExchangeDescription } from '../../../core/admin/description.ts';
import { describe } from '../../../core/topology/arguments.ts';
import { type Call, found, gatherDescribed, type Handlers, put, sessionOf } from '../call.ts';
import { exchangeNamed, plainTable } from '../values.ts';

export const exchanges = {
  'GET /api/exchanges': listExchanges,
  'GET /api/exchanges/{vhost}': listExchanges,
  'GET /api/exchanges/{vhost}/{exchange}': async (call) =>
    (await describeExchange(call)).exchanges.map(exchangeView)[0],
  async 'PUT /api/exchanges/{vhost}/{exchange}'(call) {
    const { body, names } = call;
    const session = sessionOf(call);
    const name = exchangeNamed(names.exchange);
    const before = await session.admin.describe({ kind: 'exchange', name });
    await session.declareExchange({
      name,
      type: body.name('type', 'direct'),
      durable: body.flag('durable', false),
      autoDelete: body.flag('auto_delete', false),
      internal: body.flag('internal', false),
      arguments: body.fields('arguments'),
    });
    return put({ created: before.exchanges.length === 0 });
  },
  async 'DELETE /api/exchanges/{vhost}/{exchange}'(call) {
    const session = sessionOf(call);
    const name = exchangeNamed(call.names.exchange);
    if (session.rights.maySee({ kind: 'exchange', name })) await describeExchange(call);
    await session.deleteExchange({ name, ifUnused: call.query['if-unused'] === 'true' });
  },
} satisfies Partial<Handlers>;

/** One that the caller may not see is not found. */
export async function describeExchange(call: Call<'vhost' | 'exchange'>): Promise<Description> {
  const { vhost, exchange } = call.names;
  const description = await sessionOf(call).admin.describe({ kind: 'exchange', name: exchangeNamed(exchange) });
  found(description.exchanges[0], describe('exchange', { vhost, name: exchange }));
  return description;
}

function listExchanges(call: Call): Promise<object[]> {
  return gatherDescribed(call, ({ exchanges }) => exchanges.map(exchangeView));
}

function exchangeView({ definition, policy, scheduled, parked }: ExchangeDescription): object {
  const { name, vhost, type, durable, autoDelete, internal } = definition;
  return {
    name,
    vhost,
    type,
    durable,
    auto_delete: autoDelete,
    internal,
    arguments: plainTable(definition.arguments),
    policy: policy?.name,
    messages_delayed: scheduled,
    messages_parked: parked,
  };
}
