/* docs/limits.md lists these. */

/** What RocketMQ's clients accept, with the length itself. */
export const FRAME_BYTES_MAX = 16 << 20;
export const HEADER_BYTES_MAX = 256 << 10;
/** A heartbeat, or a list of queues to lock. */
export const JSON_BODY_BYTES_MAX = 1 << 20;
/** A record has a signed byte for the length of the one, and a signed short for the other. */
export const TOPIC_BYTES_MAX = 127;
export const PROPERTIES_BYTES_MAX = 32_767;

export const CONNECTIONS_MAX = 10_000;
/** A first request may be a large send, which must be read before its signature can be checked. All strangers share this. */
export const STRANGERS_BYTES_MAX = 128 << 20;
/** A connection is not read while it has this many requests waiting for the broker, or this much waiting for its client. */
export const REQUESTS_UNDER_WAY_MAX = 1024;
export const UNSENT_BYTES_MAX = 24 << 20;
/** Deliveries stop while a socket has this much unsent. */
export const OUTLET_BYTES = 4 << 20;
/** Clients send a heartbeat every 30 s, and RocketMQ gives them as long as this. */
export const SILENCE_MS_MAX = 120_000;
export const CLOSE_TIMEOUT_MS = 3000;
/** On one connection. A subscription is one consumer group on one topic. */
export const SUBSCRIPTIONS_MAX = 1000;
export const PRODUCER_GROUPS_MAX = 1000;

/** For every topic. Selectors hash into this number, so a change would break their order. */
export const QUEUES = 8;
/** In one virtual queue. A client would take 1,000 for each, and leave nothing for a member that joins later. */
export const UNCOMMITTED_MAX = 64;
export const PULL_WAIT_MS_MAX = 30_000;
