/** Counts the work of routing one message, which grows with its keys times the bindings that they come near. */
export interface Effort {
  steps: number;
}

/** Past this the search is given up. */
export const ROUTE_STEPS_MAX = 1_000_000;
/** For all the messages of a batch or a transaction. */
export const BATCH_ROUTE_STEPS_MAX = 10_000_000;
