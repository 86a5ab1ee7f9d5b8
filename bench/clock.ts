/** Epoch milliseconds with a fraction. It starts from the wall clock and never steps. */
export function nowMs(): number {
  return performance.timeOrigin + performance.now();
}
