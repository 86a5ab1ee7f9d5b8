/** RabbitMQ's offers, so that clients settle on what they are used to. */
export const CHANNEL_MAX = 2047;
export const FRAME_MAX = 131_072;
export const HEARTBEAT_SECONDS = 60;
/** The protocol's minimum, which amqplib asked for until 0.10.7. */
export const FRAME_MIN = 4096;
/** Before the client has logged in. */
export const HANDSHAKE_FRAME_MAX = 8192;

export const CONNECTIONS_MAX = 10_000;
export const CONSUMERS_PER_CHANNEL_MAX = 10_000;
/** On one channel, whatever its prefetch. */
export const UNACKED_MAX = 250_000;

/** A connection is not read while it has this much waiting for the broker. */
export const WAITING_BYTES_MAX = 8 << 20;
/** Unfinished messages and uncommitted transactions of one connection. Waiting would not free them, so more is an error. */
export const UNFINISHED_BYTES_MAX = 128 << 20;
/** Deliveries stop while a socket has this much unsent. */
export const OUTLET_BYTES = 2 << 20;
/** A client that lets this much pile up, in replies and returns, is not read until it reads. */
export const UNSENT_BYTES_MAX = 40 << 20;
/** `basic.get` requests under way on one connection, each of which may add a whole message to what is unsent. */
export const GETS_AT_ONCE_MAX = 4;
/** How long a stop goes on with the methods that a client has lined up. Each may take a sync of its own. */
export const STOP_GRACE_MS = 1000;
/** How long a client has to answer `connection.close` and take what is left. */
export const CLOSE_TIMEOUT_MS = 3000;
