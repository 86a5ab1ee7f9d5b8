import type { Role } from '../../core/access/rights.ts';

/**
 * Every route of RabbitMQ's management API that is served, with the least role that it takes. The core then checks
 * the vhost and the permissions. Of two routes that fit a request, the earlier counts.
 */
export const RABBIT_ROUTES = {
  'GET /api/overview': 'management',
  'GET /api/whoami': 'management',
  'GET /api/cluster-name': 'management',
  'GET /api/feature-flags': 'management',
  'GET /api/nodes': 'monitoring',
  'GET /api/nodes/{name}': 'monitoring',

  'GET /api/aliveness-test/{vhost}': 'management',
  'GET /api/healthchecks/node': 'management',
  'GET /api/health/checks/alarms': 'management',
  'GET /api/health/checks/local-alarms': 'management',
  'GET /api/health/checks/virtual-hosts': 'management',
  'GET /api/health/checks/is-in-service': 'management',
  'GET /api/health/checks/ready-to-serve-clients': 'management',

  'GET /api/vhosts': 'management',
  'GET /api/vhosts/{vhost}': 'management',
  'PUT /api/vhosts/{vhost}': 'administrator',
  'DELETE /api/vhosts/{vhost}': 'administrator',
  'GET /api/vhost-limits': 'management',
  'GET /api/vhost-limits/{vhost}': 'management',
  'PUT /api/vhost-limits/{vhost}/{name}': 'administrator',
  'DELETE /api/vhost-limits/{vhost}/{name}': 'administrator',

  'GET /api/users': 'administrator',
  'GET /api/users/without-permissions': 'administrator',
  'POST /api/users/bulk-delete': 'administrator',
  'GET /api/users/{user}': 'administrator',
  'PUT /api/users/{user}': 'administrator',
  'DELETE /api/users/{user}': 'administrator',
  'GET /api/permissions': 'administrator',
  'GET /api/users/{user}/permissions': 'administrator',
  'GET /api/vhosts/{vhost}/permissions': 'administrator',
  'GET /api/permissions/{vhost}/{user}': 'administrator',
  'PUT /api/permissions/{vhost}/{user}': 'administrator',
  'DELETE /api/permissions/{vhost}/{user}': 'administrator',

  'GET /api/exchanges': 'management',
  'GET /api/exchanges/{vhost}': 'management',
  'GET /api/exchanges/{vhost}/{exchange}': 'management',
  'PUT /api/exchanges/{vhost}/{exchange}': 'management',
  'DELETE /api/exchanges/{vhost}/{exchange}': 'management',
  'POST /api/exchanges/{vhost}/{exchange}/publish': 'management',

  'GET /api/queues': 'management',
  'GET /api/queues/detailed': 'management',
  'GET /api/queues/{vhost}': 'management',
  'GET /api/queues/{vhost}/{queue}': 'management',
  'PUT /api/queues/{vhost}/{queue}': 'management',
  'DELETE /api/queues/{vhost}/{queue}': 'management',
  'DELETE /api/queues/{vhost}/{queue}/contents': 'management',
  'POST /api/queues/{vhost}/{queue}/get': 'management',

  'GET /api/bindings': 'management',
  'GET /api/bindings/{vhost}': 'management',
  'GET /api/exchanges/{vhost}/{exchange}/bindings/source': 'management',
  'GET /api/exchanges/{vhost}/{exchange}/bindings/destination': 'management',
  'GET /api/queues/{vhost}/{queue}/bindings': 'management',
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}': 'management',
  'POST /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}': 'management',
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}': 'management',
  'DELETE /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}': 'management',

  'GET /api/connections': 'management',
  'GET /api/vhosts/{vhost}/connections': 'management',
  'GET /api/connections/username/{user}': 'management',
  'DELETE /api/connections/username/{user}': 'management',
  'GET /api/connections/{name}': 'management',
  'DELETE /api/connections/{name}': 'management',
  'GET /api/consumers': 'management',
  'GET /api/consumers/{vhost}': 'management',

  'GET /api/policies': 'management',
  'GET /api/policies/{vhost}': 'management',
  'GET /api/policies/{vhost}/{name}': 'management',
  'PUT /api/policies/{vhost}/{name}': 'policymaker',
  'DELETE /api/policies/{vhost}/{name}': 'policymaker',

  'GET /api/definitions': 'administrator',
  'POST /api/definitions': 'administrator',
  'GET /api/definitions/{vhost}': 'administrator',
  'POST /api/definitions/{vhost}': 'administrator',
} as const satisfies Record<string, Role>;

export type Route = keyof typeof RABBIT_ROUTES;
