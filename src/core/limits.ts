/** What a user may ask for. docs/limits.md lists these with the bounds of the protocols and the store. */
export const BODY_BYTES_MAX = 16 * 1024 * 1024;
export const NAME_BYTES_MAX = 255;
export const NESTING_MAX = 32;
export const BATCH_MESSAGES_MAX = 10_000;
/** Counting each queue that a message is routed to. */
export const BATCH_COPIES_MAX = 100_000;
export const BATCH_BYTES_MAX = 64 * 1024 * 1024;
/** The message of a recurring schedule, which is stored again at every run. */
export const RECURRING_BYTES_MAX = 64 * 1024;
/** Routing keys in a message's CC and BCC together. Each costs a full match. */
export const EXTRA_KEYS_MAX = 1000;
/** The words that are kept with a parked message. */
export const DETAIL_LENGTH_MAX = 500;
/** RabbitMQ's limit for a TTL: ten years of 365 days. */
export const TTL_MS_MAX = 315_360_000_000;
/** Those from a source or an import. It is all that an AMQP frame can carry. */
export const TAKEN_PROPERTIES_BYTES_MAX = 128 * 1024;
