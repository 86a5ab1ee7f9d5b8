/* The client's calls for operators. */
import type * as Api from '../api/admin-types.ts';
import type { CallOptions } from './types.ts';

export interface Users {
  list(options?: CallOptions): Promise<Api.User[]>;
  get(name: string, options?: CallOptions): Promise<Api.User>;
  /** Adds or changes one. What is left out stays as it is. */
  put(name: string, user: Api.UserInput, options?: CallOptions): Promise<Api.User>;
  /** Its permissions, tokens and access keys go too, and its connections end. */
  delete(name: string, options?: CallOptions): Promise<void>;
}

export interface Permissions {
  /** Of every vhost. */
  list(options?: CallOptions): Promise<Api.Permission[]>;
  /** In this client's vhost, as is `delete`. */
  put(user: string, permission: Api.PermissionInput, options?: CallOptions): Promise<Api.Permission>;
  delete(user: string, options?: CallOptions): Promise<void>;
}

export interface Tokens {
  list(options?: CallOptions): Promise<Api.Token[]>;
  create(token?: Api.TokenInput, options?: CallOptions): Promise<Api.NewToken>;
  revoke(id: string, options?: CallOptions): Promise<void>;
}

export interface AccessKeys {
  list(options?: CallOptions): Promise<Api.AccessKey[]>;
  create(key?: Api.AccessKeyInput, options?: CallOptions): Promise<Api.NewAccessKey>;
  /** The connections that signed with it end. */
  delete(id: string, options?: CallOptions): Promise<void>;
}

export interface Vhosts {
  /** Makes it, unless it is there already. Whoever makes one may do everything in it. */
  put(name: string, options?: CallOptions): Promise<void>;
  /** All that it holds goes too. */
  delete(name: string, options?: CallOptions): Promise<void>;
}

export interface VhostLimits {
  get(options?: CallOptions): Promise<Api.Limits>;
  change(limits: Api.LimitsInput, options?: CallOptions): Promise<Api.Limits>;
}

export interface VhostTracing {
  get(options?: CallOptions): Promise<Api.Tracing>;
  put(tracing: Api.TracingInput, options?: CallOptions): Promise<Api.Tracing>;
}

export interface Policies {
  list(options?: CallOptions): Promise<Api.Policy[]>;
  get(name: string, options?: CallOptions): Promise<Api.Policy>;
  /** It holds at once, for existing queues too. */
  put(name: string, policy: Api.PolicyInput, options?: CallOptions): Promise<Api.Policy>;
  delete(name: string, options?: CallOptions): Promise<void>;
}

/** One lane, or every lane of the vhost. */
export type Lanes = { queue: string; exchange?: undefined } | { exchange: string; queue?: undefined } | 'all';

/** Each resolves with the rules as they then are. */
export interface Release {
  rules(options?: CallOptions): Promise<Api.ReleaseRules>;
  pause(lanes: Lanes, options?: CallOptions): Promise<Api.ReleaseRules>;
  resume(lanes: Lanes, options?: CallOptions): Promise<Api.ReleaseRules>;
  /** With `default`, a lane follows its vhost again, and a vhost has no limit. */
  setRate(lanes: Lanes, perSecond: number | 'default', options?: CallOptions): Promise<Api.ReleaseRules>;
}

export interface DefinitionsOptions extends CallOptions {
  /** Only this vhost's policies, exchanges, queues and bindings. Without it, the whole broker's, with users too. */
  vhost?: string | undefined;
}

export interface DefinitionFiles {
  export(options?: DefinitionsOptions): Promise<Api.Definitions>;
  /** Adds and overwrites, and deletes nothing. What could not be honoured is in the report, and is no error. */
  import(definitions: Api.Definitions, options?: DefinitionsOptions): Promise<Api.DefinitionsReport>;
}

export interface Admin {
  readonly users: Users;
  readonly permissions: Permissions;
  readonly tokens: Tokens;
  /** For RocketMQ's and Alibaba's clients. */
  readonly accessKeys: AccessKeys;
  readonly vhosts: Vhosts;
  readonly limits: VhostLimits;
  readonly tracing: VhostTracing;
  readonly policies: Policies;
  /** Pauses lanes, and limits how fast they release. */
  readonly release: Release;
  readonly definitions: DefinitionFiles;
}
