export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Each field has an entry in settings.ts. */
export interface Config {
  data: string;
  /** A PostgreSQL URL, or undefined for the embedded store in `data`. */
  store: string | undefined;
  /** Vhosts that have a database of their own. */
  vhostStores: ReadonlyMap<string, string>;
  /** The PostgreSQL URL of the outbox, if there is one. */
  outbox: string | undefined;
  host: string;
  /** 0 asks for any free port. */
  amqpPort: number;
  /** 0 asks for any free port. */
  httpPort: number;
  /** Always includes `/`. */
  vhosts: readonly string[];
  delayLevelsMs: readonly number[];
  handshakeTimeoutMs: number;
  logLevel: LogLevel;
}
