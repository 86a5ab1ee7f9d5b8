/** The part of pino's interface that Tarry uses. */
export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** A log that adds the same fields to every line. */
export function withFields(log: Log, common: object): Log {
  const at =
    (level: keyof Log) =>
    (fields: object, message: string): void =>
      log[level]({ ...common, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
