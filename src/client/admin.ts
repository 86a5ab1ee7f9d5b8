import type { LaneChoice } from '../api/admin-types.ts';
import type { Admin, DefinitionFiles, Lanes, Release } from './admin-types.ts';
import { invalid } from './errors.ts';
import type { Parts, Send } from './send.ts';
import { pathName } from './values.ts';

const named = (name: string, input?: unknown): Parts => ({ name: pathName('name', name), input });

export function admin(send: Send): Admin {
  return {
    users: {
      list: async (options) => (await send('listUsers', {}, options)).users,
      get: async (name, options) => send('getUser', named(name), options),
      put: async (name, input, options) => send('putUser', named(name, input), options),
      delete: async (name, options) => send('deleteUser', named(name), options),
    },
    permissions: {
      list: async (options) => (await send('listPermissions', {}, options)).permissions,
      put: async (user, input, options) => send('putPermission', named(user, input), options),
      delete: async (user, options) => send('deletePermission', named(user), options),
    },
    tokens: {
      list: async (options) => (await send('listTokens', {}, options)).tokens,
      create: async (input, options) => send('createToken', { input }, options),
      revoke: async (id, options) => send('revokeToken', { name: pathName('id', id) }, options),
    },
    accessKeys: {
      list: async (options) => (await send('listAccessKeys', {}, options)).accessKeys,
      create: async (input, options) => send('createAccessKey', { input }, options),
      delete: async (id, options) => send('deleteAccessKey', { name: pathName('id', id) }, options),
    },
    vhosts: {
      put: async (name, options) => send('putVhost', named(name), options),
      delete: async (name, options) => send('deleteVhost', named(name), options),
    },
    limits: {
      get: async (options) => send('getLimits', {}, options),
      change: async (input, options) => send('changeLimits', { input }, options),
    },
    tracing: {
      get: async (options) => send('getTracing', {}, options),
      put: async (input, options) => send('putTracing', { input }, options),
    },
    policies: {
      list: async (options) => (await send('listPolicies', {}, options)).policies,
      get: async (name, options) => send('getPolicy', named(name), options),
      put: async (name, input, options) => send('putPolicy', named(name, input), options),
      delete: async (name, options) => send('deletePolicy', named(name), options),
    },
    release: release(send),
    definitions: definitions(send),
  };
}

function release(send: Send): Release {
  return {
    rules: async (options) => send('listReleaseRules', {}, options),
    pause: async (lanes, options) => send('pauseRelease', { input: choiceOf(lanes) }, options),
    resume: async (lanes, options) => send('resumeRelease', { input: choiceOf(lanes) }, options),
    setRate: async (lanes, perSecond, options) =>
      send('setReleaseRate', { input: { ...choiceOf(lanes), perSecond } }, options),
  };
}

/** A name that is undefined by mistake must not turn "this lane" into "all". */
function choiceOf(lanes: Lanes): LaneChoice {
  if (lanes === 'all') return {};
  if ((lanes?.queue ?? lanes?.exchange) !== undefined) return lanes;
  throw invalid('lanes', "must be { queue }, { exchange } or 'all'");
}

function definitions(send: Send): DefinitionFiles {
  return {
    export: async ({ vhost, ...options } = {}) =>
      vhost === undefined
        ? send('exportDefinitions', {}, options)
        : send('exportVhostDefinitions', { name: pathName('vhost', vhost) }, options),
    import: async (input, { vhost, ...options } = {}) =>
      vhost === undefined
        ? send('importDefinitions', { input }, options)
        : send('importVhostDefinitions', { name: pathName('vhost', vhost), input }, options),
  };
}
