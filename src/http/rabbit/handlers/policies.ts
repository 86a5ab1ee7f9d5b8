import type { PolicyDescription } from '../../../core/admin/description.ts';
import { type Call, gather, type Handlers, put, sessionOf } from '../call.ts';

export const policies = {
  'GET /api/policies': listPolicies,
  'GET /api/policies/{vhost}': listPolicies,
  'GET /api/policies/{vhost}/{name}': async (call) =>
    policyView(call.names.vhost, await sessionOf(call).admin.policy(call.names.name)),
  async 'PUT /api/policies/{vhost}/{name}'(call) {
    const { body, names } = call;
    if (!body.has('definition')) throw body.wrong('definition', 'is missing');
    const options = {
      pattern: body.text('pattern'),
      applyTo: body.optionalText('apply-to') || undefined,
      priority: body.integer('priority', 0),
      definition: body.object('definition'),
    };
    return put(await sessionOf(call).admin.putPolicy(names.name, options));
  },
  'DELETE /api/policies/{vhost}/{name}': (call) => sessionOf(call).admin.deletePolicy(call.names.name),
} satisfies Partial<Handlers>;

function listPolicies(call: Call): Promise<object[]> {
  return gather(call, async ({ vhost, admin }) => (await admin.policies()).map((policy) => policyView(vhost, policy)));
}

function policyView(vhost: string, { name, pattern, applyTo, definition, priority }: PolicyDescription): object {
  return { vhost, name, pattern, 'apply-to': applyTo, definition, priority };
}
