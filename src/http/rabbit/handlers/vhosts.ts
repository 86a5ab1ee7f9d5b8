import { limitsJson } from '../../../core/admin/definitions-export.ts';
import { limitChangesOf } from '../../../core/admin/definitions-topology.ts';
import type { Body } from '../body.ts';
import { type Call, gather, type Handlers, put, sessionOf } from '../call.ts';
import { messageCounts, NODE_NAME } from '../values.ts';

export const vhosts = {
  'GET /api/vhosts': listVhosts,
  'GET /api/vhosts/{vhost}': async (call) => (await listVhosts(call))[0],
  async 'PUT /api/vhosts/{vhost}'({ broker, login, names, body }) {
    refuseUnsupported(body);
    return put(await broker.directory(login).putVhost(names.vhost, { description: body.optionalText('description') }));
  },
  'DELETE /api/vhosts/{vhost}': ({ broker, login, names }) => broker.directory(login).deleteVhost(names.vhost),

  'GET /api/vhost-limits': listLimits,
  'GET /api/vhost-limits/{vhost}': listLimits,
  'PUT /api/vhost-limits/{vhost}/{name}': (call) => setLimit(call, call.body.whole('value', -1)),
  'DELETE /api/vhost-limits/{vhost}/{name}': (call) => setLimit(call, -1),
} satisfies Partial<Handlers>;

function listVhosts(call: Call): Promise<object[]> {
  return gather(call, async ({ vhost, admin }) => {
    const { name, description } = call.broker.directory(call.login).vhost(vhost);
    const metadata = { description, tags: [], default_queue_type: 'classic' };
    const counts = messageCounts((await admin.describe()).queues);
    return [{ name, ...metadata, metadata, tracing: false, cluster_state: { [NODE_NAME]: 'running' }, ...counts }];
  });
}

function refuseUnsupported(body: Body): void {
  if (body.flag('tracing', false)) {
    throw body.wrong('tracing', "is RabbitMQ's firehose, which is not supported: see tarry trace");
  }
  if (!['', 'classic', 'undefined'].includes(body.text('default_queue_type', ''))) {
    throw body.wrong('default_queue_type', 'can only be classic: declare other queues with x-queue-type');
  }
  if (body.words('tags').length > 0) throw body.wrong('tags', 'of a vhost are not supported: use its description');
}

function listLimits(call: Call): Promise<object[]> {
  return gather(call, async ({ vhost, admin }) => {
    const value = limitsJson((await admin.settings()).limitsSet);
    return value ? [{ vhost, value }] : [];
  });
}

/** A negative one is the default. */
function setLimit(call: Call<'vhost' | 'name'>, value: number): Promise<void> {
  return sessionOf(call).admin.setLimits(limitChangesOf({ [call.names.name]: value }));
}
