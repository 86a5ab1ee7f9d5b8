import type { BridgeSettings } from '../bridges/options.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export const CLIENT_CERTS = ['required', 'optional'] as const;
export type ClientCerts = (typeof CLIENT_CERTS)[number];

export interface Advertised {
  readonly host: string;
  /** Undefined for the one that the client has reached. */
  readonly port: number | undefined;
}

/** Each field has an entry in settings.ts. */
export interface Config {
  data: string;
  /** A PostgreSQL URL, or undefined for the embedded store in `data`. */
  store: string | undefined;
  /** Vhosts that have a database of their own. */
  vhostStores: ReadonlyMap<string, string>;
  /** The PostgreSQL URL of the outbox, if there is one. */
  outbox: string | undefined;
  sinks: readonly BridgeSettings[];
  sources: readonly BridgeSettings[];
  /** The URL of the RabbitMQ behind the front, which it turns on. */
  frontUpstream: string | undefined;
  /** These two have been put into `frontUpstream`. */
  frontUpstreamPassword: string | undefined;
  frontUpstreamPasswordFile: string | undefined;
  /** Each is closed unless it is given. */
  frontPort: number | undefined;
  frontTlsPort: number | undefined;
  rocketmqPort: number | undefined;
  rocketmqTlsPort: number | undefined;
  aliyunPort: number | undefined;
  aliyunTlsPort: number | undefined;
  /** Undefined names the address that each client has reached. */
  rocketmqAdvertise: Advertised | undefined;
  autoCreateTopics: boolean;
  /** Undefined leaves it to the store, which goes by the size of the disk. */
  diskFreeBytesMin: number | undefined;
  pauseRelease: boolean;
  /** With a certificate, that of the TLS ports. */
  host: string;
  /** 0 asks for any free port. */
  amqpPort: number;
  /** 0 asks for any free port. */
  httpPort: number;
  /** Paths of PEM files. The certificate turns TLS on, and the key may be in its file. */
  tlsCert: string | undefined;
  tlsKey: string | undefined;
  tlsKeyPassword: string | undefined;
  tlsClientCa: string | undefined;
  tlsClientCerts: ClientCerts;
  amqpsPort: number;
  httpsPort: number;
  /** With a certificate, the address of the ports without TLS, or undefined to keep them closed. */
  plainHost: string | undefined;
  /** The first administrator, who is made if there is a password. */
  adminUser: string;
  adminPassword: string | undefined;
  /** Has been read into `adminPassword`. */
  adminPasswordFile: string | undefined;
  /** Always includes `/`. */
  vhosts: readonly string[];
  delayLevelsMs: readonly number[];
  handshakeTimeoutMs: number;
  logLevel: LogLevel;
}
