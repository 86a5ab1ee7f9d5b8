/* The broker's clock decides what is due, and the browser's may be wrong. */
import { createStore, useStore } from './store.ts';

/** A smaller difference is the network's, and following it would make countdowns stutter. */
const DRIFT_MS_MAX = 250;

let offsetMs = Date.now() - performance.now();

export function brokerNow(): number {
  return Math.round(performance.now() + offsetMs);
}

const second = createStore(brokerNow());
setInterval(() => second.set(brokerNow()), 1000);

/** Takes the time in an answer that has just come. */
export function setBrokerNow(now: string): void {
  const driftMs = Date.parse(now) - brokerNow();
  if (Math.abs(driftMs) <= DRIFT_MS_MAX) return;
  offsetMs += driftMs;
  second.set(brokerNow());
}

/** Renders again each second. */
export function useNow(): number {
  return useStore(second);
}
