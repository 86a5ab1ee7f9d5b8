/*
 * What every HTTP route answers to those who should get nothing from it. Each request aims at something of `guest`'s
 * in the vhost `/`.
 */

/**
 * The status for a user with rights to other names in `/`, for one of another vhost, and for one who only monitors.
 * Whatever the status, the answer must show nothing, and nothing may change.
 */
const OPEN = undefined;
const ANYONE = [200, 200, 200];
const FILTERED = [200, 403, 200];
const HIDDEN = [404, 403, 404];
const SEEN_BY_MONITORS = [404, 403, 200];
const MONITORS = [403, 403, 200];
const REFUSED = [403, 403, 403];

const MESSAGE = { queue: 'secret', delay: '1h' };
const LANE = { queue: 'secret' };
const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };
const POLICY = { pattern: '^secret$', definition: { 'max-length': 1000 } };
const RECEIPTS = { receipts: ['q1.1.1.1'] };

/** Open routes whose answer here is not 200: there is no such asset, and the request is not the console's. */
export const OPEN_STATUSES = { 'GET /assets/:name': 404, 'POST /v1/session': 403, 'DELETE /v1/session': 403 };

/** `[statuses, body or query, what stands for the placeholders]`. A placeholder is `secret` unless it is named in the test. */
export const RULES = {
  'GET /': [OPEN],
  'GET /licenses.txt': [OPEN],
  'GET /assets/:name': [OPEN],
  'POST /v1/session': [OPEN],
  'DELETE /v1/session': [OPEN],
  'GET /healthz': [OPEN],
  'GET /readyz': [OPEN],
  'GET /v1/openapi.json': [OPEN],
  'GET /v1/docs': [OPEN],
  'GET /v1/docs/start.js': [OPEN],
  'GET /v1/docs/swagger-ui-bundle.js': [OPEN],
  'GET /v1/docs/swagger-ui.css': [OPEN],
  'GET /metrics': [MONITORS],
  'GET /v1/backup': [REFUSED],

  'POST /v1/messages': [REFUSED, MESSAGE],
  'POST /v1/messages/batch': [REFUSED, { messages: [MESSAGE] }],
  'GET /v1/messages': [FILTERED],
  'GET /v1/messages/count': [FILTERED],
  'GET /v1/messages/:name': [HIDDEN, undefined, 'id'],
  'PATCH /v1/messages/:name': [HIDDEN, { delay: '2h' }, 'id'],
  'DELETE /v1/messages/:name': [HIDDEN, undefined, 'id'],
  'POST /v1/messages/:name/release': [HIDDEN, undefined, 'id'],
  'GET /v1/keys/:name': [HIDDEN, undefined, 'key'],
  'PATCH /v1/keys/:name': [HIDDEN, { delay: '2h' }, 'key'],
  'DELETE /v1/keys/:name': [HIDDEN, undefined, 'key'],
  'POST /v1/keys/:name/release': [HIDDEN, undefined, 'key'],
  'POST /v1/messages/:name/commit': [HIDDEN, undefined, 'held'],
  'POST /v1/messages/:name/rollback': [HIDDEN, undefined, 'held'],
  'POST /v1/keys/:name/commit': [HIDDEN, undefined, 'heldKey'],
  'POST /v1/keys/:name/rollback': [HIDDEN, undefined, 'heldKey'],
  'POST /v1/check-backs': [[200, 403, 403]],
  'GET /v1/export': [FILTERED],
  'GET /v1/imports/:name': [FILTERED],
  'GET /v1/due': [FILTERED, '?delay=1h'],
  'GET /v1/levels': [FILTERED],

  'GET /v1/queues': [FILTERED],
  'PUT /v1/queues/:name': [REFUSED],
  'GET /v1/queues/:name': [SEEN_BY_MONITORS],
  'DELETE /v1/queues/:name': [REFUSED],
  'POST /v1/queues/:name/purge': [REFUSED],
  'GET /v1/queues/:name/messages': [REFUSED],
  'POST /v1/queues/:name/receive': [REFUSED],
  'POST /v1/queues/:name/ack': [REFUSED, RECEIPTS],
  'POST /v1/queues/:name/nack': [REFUSED, RECEIPTS],
  'POST /v1/queues/:name/extend': [REFUSED, { ...RECEIPTS, lease: '1m' }],

  'GET /v1/topics': [FILTERED],
  'PUT /v1/topics/:name': [REFUSED, { retention: '1h' }, 'topic'],
  'GET /v1/topics/:name': [MONITORS, undefined, 'topic'],
  'DELETE /v1/topics/:name': [REFUSED, undefined, 'topic'],
  'GET /v1/topics/:name/groups': [MONITORS, undefined, 'topic'],
  'PUT /v1/topics/:name/groups/:group': [REFUSED, { retries: 1 }, 'topic'],
  'GET /v1/topics/:name/groups/:group': [MONITORS, undefined, 'topic'],
  'DELETE /v1/topics/:name/groups/:group': [REFUSED, undefined, 'topic'],
  'POST /v1/topics/:name/groups/:group/receive': [REFUSED, undefined, 'topic'],
  'POST /v1/topics/:name/groups/:group/ack': [REFUSED, RECEIPTS, 'topic'],
  'POST /v1/topics/:name/groups/:group/nack': [REFUSED, RECEIPTS, 'topic'],
  'POST /v1/topics/:name/groups/:group/extend': [REFUSED, RECEIPTS, 'topic'],

  'GET /v1/topology': [FILTERED],
  'PUT /v1/exchanges/:name': [REFUSED],
  'DELETE /v1/exchanges/:name': [REFUSED],
  'POST /v1/exchanges/:name/bind': [REFUSED, { ...LANE, routingKey: 'more' }],
  'POST /v1/exchanges/:name/unbind': [REFUSED, { ...LANE, routingKey: 'more' }],
  'GET /v1/consumers': [FILTERED],
  'GET /v1/connections': [FILTERED],

  'POST /v1/jobs': [REFUSED, { action: 'cancel', filter: LANE }],
  'GET /v1/jobs': [FILTERED],
  'GET /v1/jobs/:name': [SEEN_BY_MONITORS, undefined, 'job'],
  'POST /v1/jobs/:name/stop': [[404, 403, 403], undefined, 'job'],

  'GET /v1/schedules': [FILTERED],
  'PUT /v1/schedules/:name': [REFUSED, { every: '1h', message: { queue: 'own' } }],
  'GET /v1/schedules/:name': [HIDDEN],
  'DELETE /v1/schedules/:name': [HIDDEN],
  'POST /v1/schedules/:name/pause': [HIDDEN],
  'POST /v1/schedules/:name/resume': [HIDDEN],

  'GET /v1/stats': [FILTERED],
  'GET /v1/lanes': [FILTERED],
  'GET /v1/timeline': [FILTERED],
  'GET /v1/trace/:name': [FILTERED, undefined, 'key'],
  'GET /v1/advisories': [FILTERED],
  'GET /v1/activity': [MONITORS],
  'GET /v1/nodes': [MONITORS],
  'GET /v1/bridges': [MONITORS],

  'GET /v1/whoami': [ANYONE],
  'GET /v1/users': [REFUSED],
  'PUT /v1/users/:name': [REFUSED, { roles: ['administrator'] }],
  'GET /v1/users/:name': [REFUSED],
  'DELETE /v1/users/:name': [REFUSED],
  'GET /v1/permissions': [REFUSED],
  'PUT /v1/permissions/:name': [REFUSED, EVERYTHING],
  'DELETE /v1/permissions/:name': [REFUSED],
  'GET /v1/tokens': [ANYONE],
  'POST /v1/tokens': [REFUSED, { user: 'secret' }],
  'DELETE /v1/tokens/:name': [[404, 404, 404], undefined, 'token'],
  'GET /v1/access-keys': [ANYONE],
  'POST /v1/access-keys': [REFUSED, { user: 'secret' }],
  'DELETE /v1/access-keys/:name': [[404, 404, 404], undefined, 'accessKey'],
  'GET /v1/vhosts': [ANYONE],
  'PUT /v1/vhosts/:name': [REFUSED],
  'DELETE /v1/vhosts/:name': [REFUSED],

  'GET /v1/limits': [FILTERED],
  'PATCH /v1/limits': [REFUSED, { queues: 1000 }],
  'GET /v1/tracing': [FILTERED],
  'PUT /v1/tracing': [REFUSED, { enabled: false }],
  'GET /v1/policies': [MONITORS],
  'PUT /v1/policies/:name': [REFUSED, POLICY],
  'GET /v1/policies/:name': [MONITORS],
  'DELETE /v1/policies/:name': [REFUSED],
  'GET /v1/release': [FILTERED],
  'POST /v1/release/pause': [REFUSED, LANE],
  'POST /v1/release/resume': [REFUSED, {}],
  'POST /v1/release/rate': [REFUSED, { ...LANE, perSecond: 1000 }],
  'GET /v1/definitions': [REFUSED],
  'POST /v1/definitions': [REFUSED, { queues: [] }],
  'GET /v1/definitions/:name': [REFUSED],
  'POST /v1/definitions/:name': [REFUSED, { queues: [] }],

  // RabbitMQ says 401 for 403, and the test takes that into account.
  'GET /api/overview': [ANYONE],
  'GET /api/whoami': [ANYONE],
  'GET /api/cluster-name': [ANYONE],
  'GET /api/feature-flags': [ANYONE],
  'GET /api/nodes': [MONITORS],
  'GET /api/nodes/{name}': [MONITORS, undefined, 'node'],
  'GET /api/aliveness-test/{vhost}': [FILTERED],
  'GET /api/healthchecks/node': [ANYONE],
  'GET /api/health/checks/alarms': [ANYONE],
  'GET /api/health/checks/local-alarms': [ANYONE],
  'GET /api/health/checks/virtual-hosts': [ANYONE],
  'GET /api/health/checks/is-in-service': [ANYONE],
  'GET /api/health/checks/ready-to-serve-clients': [ANYONE],

  'GET /api/vhosts': [ANYONE],
  'GET /api/vhosts/{vhost}': [FILTERED],
  'PUT /api/vhosts/{vhost}': [REFUSED],
  'DELETE /api/vhosts/{vhost}': [REFUSED, undefined, 'vhost'],
  'GET /api/vhost-limits': [ANYONE],
  'GET /api/vhost-limits/{vhost}': [FILTERED],
  'PUT /api/vhost-limits/{vhost}/{name}': [REFUSED, { value: 1000 }, 'limit'],
  'DELETE /api/vhost-limits/{vhost}/{name}': [REFUSED, undefined, 'limit'],

  'GET /api/users': [REFUSED],
  'GET /api/users/without-permissions': [REFUSED],
  'POST /api/users/bulk-delete': [REFUSED, { users: ['secret'] }],
  'GET /api/users/{user}': [REFUSED],
  'PUT /api/users/{user}': [REFUSED, { tags: 'administrator' }],
  'DELETE /api/users/{user}': [REFUSED],
  'GET /api/permissions': [REFUSED],
  'GET /api/users/{user}/permissions': [REFUSED],
  'GET /api/vhosts/{vhost}/permissions': [REFUSED],
  'GET /api/permissions/{vhost}/{user}': [REFUSED],
  'PUT /api/permissions/{vhost}/{user}': [REFUSED, EVERYTHING],
  'DELETE /api/permissions/{vhost}/{user}': [REFUSED],

  'GET /api/exchanges': [ANYONE],
  'GET /api/exchanges/{vhost}': [FILTERED],
  'GET /api/exchanges/{vhost}/{exchange}': [SEEN_BY_MONITORS],
  'PUT /api/exchanges/{vhost}/{exchange}': [REFUSED, { type: 'direct', durable: true }],
  'DELETE /api/exchanges/{vhost}/{exchange}': [REFUSED],
  'POST /api/exchanges/{vhost}/{exchange}/publish': [
    REFUSED,
    { properties: {}, routing_key: '', payload: '', payload_encoding: 'string' },
  ],

  'GET /api/queues': [ANYONE],
  'GET /api/queues/detailed': [ANYONE],
  'GET /api/queues/{vhost}': [FILTERED],
  'GET /api/queues/{vhost}/{queue}': [SEEN_BY_MONITORS],
  'PUT /api/queues/{vhost}/{queue}': [REFUSED, { durable: true }],
  'DELETE /api/queues/{vhost}/{queue}': [REFUSED],
  'DELETE /api/queues/{vhost}/{queue}/contents': [REFUSED],
  'POST /api/queues/{vhost}/{queue}/get': [REFUSED, { count: 1, ackmode: 'ack_requeue_false', encoding: 'auto' }],

  'GET /api/bindings': [ANYONE],
  'GET /api/bindings/{vhost}': [FILTERED],
  'GET /api/exchanges/{vhost}/{exchange}/bindings/source': [SEEN_BY_MONITORS],
  'GET /api/exchanges/{vhost}/{exchange}/bindings/destination': [SEEN_BY_MONITORS],
  'GET /api/queues/{vhost}/{queue}/bindings': [SEEN_BY_MONITORS],
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}': [FILTERED],
  'POST /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}': [REFUSED, { routing_key: 'more' }],
  'GET /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}': [SEEN_BY_MONITORS],
  'DELETE /api/bindings/{vhost}/e/{exchange}/{kind}/{destination}/{key}': [REFUSED],

  'GET /api/connections': [ANYONE],
  'GET /api/vhosts/{vhost}/connections': [FILTERED],
  'GET /api/connections/username/{user}': [ANYONE],
  'DELETE /api/connections/username/{user}': [REFUSED],
  'GET /api/connections/{name}': [[404, 404, 200], undefined, 'connection'],
  'DELETE /api/connections/{name}': [[404, 404, 403], undefined, 'connection'],
  'GET /api/consumers': [ANYONE],
  'GET /api/consumers/{vhost}': [FILTERED],

  'GET /api/policies': [[403, 200, 200]],
  'GET /api/policies/{vhost}': [MONITORS],
  'GET /api/policies/{vhost}/{name}': [MONITORS],
  'PUT /api/policies/{vhost}/{name}': [REFUSED, POLICY],
  'DELETE /api/policies/{vhost}/{name}': [REFUSED],

  'GET /api/definitions': [REFUSED],
  'POST /api/definitions': [REFUSED, { queues: [] }],
  'GET /api/definitions/{vhost}': [REFUSED],
  'POST /api/definitions/{vhost}': [REFUSED, { queues: [] }],
};
