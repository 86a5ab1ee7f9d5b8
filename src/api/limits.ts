/* The bounds that `/v1` adds to the core's. docs/http.md lists them. */
export const PAGE_DEFAULT = 100;
export const PAGE_MAX = 1000;
export const PEEK_DEFAULT = 10;
export const RECEIVE_MAX = 1000;
export const RECEIPTS_MAX = 1000;
/** A day by the minute. */
export const TIMELINE_BUCKETS_MAX = 1440;
export const WAIT_MS_MAX = 60_000;
export const LEASE_MS_DEFAULT = 30_000;
export const LEASE_MS_MAX = 12 * 3_600_000;
/** An AMQP client must get a message's properties in one frame. This leaves half of the usual frame for `x-death`. */
export const PROPERTIES_BYTES_MAX = 64 * 1024;
/** How long a publisher waits for the store to catch up. */
export const GATE_WAIT_MS_MAX = 30_000;
