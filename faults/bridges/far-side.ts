import type { FaultProxy } from '../network/proxy.ts';

/** The names that the outside broker has for the source's intake and the sink's target. */
export const INTAKE = 'intake';
export const TARGET = 'target';

/** An outside broker. Tarry reaches it through the proxy, and the clients here go straight to it. */
export interface FarSide {
  readonly proxy: FaultProxy;
  /** Options of the two bridges. */
  readonly source: object;
  readonly sink: object;
  /** Hands the source a message. */
  schedule(body: string, dueAt: number, key: string): Promise<unknown>;
  cancel?(key: string): Promise<unknown>;
  /** Reports all that the sink sends, in order. Only a failure settles it. */
  read(arrived: (body: string, id: string) => void): Promise<unknown>;
}

/** Starts a broker, lends it, and removes it. */
export type WithFarSide = <T>(signal: AbortSignal, use: (far: FarSide) => Promise<T>) => Promise<T>;
