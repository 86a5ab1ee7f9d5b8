const PROTOCOLS = 'amqp|http|rocketmq|bridges';
const STORE_INTERFACE = '^src/store/store\\.ts$';
const OUTBOX = '^src/bridges/outbox/';
const RABBITMQ = '^src/bridges/rabbitmq/';
const ALIYUN = '^src/rocketmq/aliyun/';
const BACKUP_ROUTE = '^src/http/backup\\.ts$';

const rules = [
  {
    name: 'no-cycles',
    comment: 'Imports of types are erased, so only a cycle without one exists at run time.',
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
  },
  {
    name: 'core-stands-alone',
    comment: 'croner is used only to work out times.',
    from: { path: '^src/core/' },
    to: { pathNot: ['^src/core/', STORE_INTERFACE, 'node_modules/croner/'], dependencyTypesNot: ['core'] },
  },
  {
    name: 'core-takes-only-types-from-the-store',
    from: { path: '^src/core/' },
    to: { path: STORE_INTERFACE, dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'core-does-no-io',
    from: { path: '^src/core/' },
    to: { dependencyTypes: ['core'], path: '^(node:)?(net|tls|dgram|dns|http|https|http2|fs|child_process)(/|$)' },
  },
  {
    name: 'store-imports-only-core',
    from: { path: '^src/store/' },
    to: { path: '^src/', pathNot: '^src/(core|store)/' },
  },
  {
    name: 'store-interface-knows-no-implementation',
    from: { path: STORE_INTERFACE },
    to: { path: '^src/store/[^/]+/' },
  },
  {
    name: 'protocols-import-only-core',
    from: { path: `^src/(${PROTOCOLS})/`, pathNot: [OUTBOX, RABBITMQ, ALIYUN, BACKUP_ROUTE] },
    to: { path: '^src/', pathNot: ['^src/(core|api|codecs|$1)/', STORE_INTERFACE] },
  },
  {
    name: 'backup-route-borrows-little',
    from: { path: BACKUP_ROUTE },
    to: { path: '^src/', pathNot: ['^src/(core|api|http|backup)/', STORE_INTERFACE] },
  },
  {
    name: 'aliyun-borrows-little',
    comment: 'It bounds its requests and waits as the main HTTP port does.',
    from: { path: ALIYUN },
    to: {
      path: '^src/',
      pathNot: ['^src/(core|rocketmq)/', '^src/(http/(body|in-flight|lifecycle|login)|api/(problem|waiting))\\.ts$'],
    },
  },
  {
    name: 'outbox-borrows-little',
    comment: 'It connects as the store does, and checks a message as the API does.',
    from: { path: OUTBOX },
    to: { path: '^src/', pathNot: ['^src/(core|api)/', OUTBOX, '^src/store/postgres/(address|link|migrations)\\.ts$'] },
  },
  {
    name: 'rabbitmq-borrows-only-amqp',
    from: { path: RABBITMQ },
    to: { path: '^src/', pathNot: ['^src/(core|amqp)/', '^src/bridges/[^/]+\\.ts$', RABBITMQ] },
  },
  {
    name: 'only-http-serves-the-api',
    from: { path: `^src/(${PROTOCOLS})/`, pathNot: ['^src/http/', OUTBOX, ALIYUN] },
    to: { path: '^src/api/' },
  },
  {
    name: 'api-imports-only-core',
    from: { path: '^src/api/' },
    to: { path: '^src/|node_modules/@?fastify/', pathNot: '^src/(core|api)/' },
  },
  {
    name: 'client-runs-in-a-browser',
    from: { path: '^src/client/' },
    to: { pathNot: ['^src/client/', '^src/api/(types|\\w+-types|operations|problem)\\.ts$'] },
  },
  {
    name: 'console-uses-only-the-client',
    comment: 'It also matches permissions as the broker does.',
    from: { path: '^console/src/' },
    to: { pathNot: ['^console/src/', '^src/client/', '^src/core/access/permission\\.ts$', 'node_modules/'] },
  },
  {
    name: 'embedded-loads-no-server',
    from: { path: '^src/embedded/' },
    to: { path: `^src/(${PROTOCOLS}|cli)/|node_modules/@?fastify/`, reachable: true },
  },
  {
    name: 'source-stays-in-src',
    from: { path: '^src/' },
    to: { dependencyTypes: ['local'], pathNot: '^src/' },
  },
  {
    name: 'source-needs-no-development-package',
    from: { path: '^src/' },
    to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
  },
  {
    name: 'no-unresolved',
    comment: 'An import that cannot be followed would escape every other rule.',
    from: {},
    to: { couldNotResolve: true },
  },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
