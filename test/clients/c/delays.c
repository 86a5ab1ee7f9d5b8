/* librabbitmq: the three ways to delay, in a transaction. */
#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TEXT amqp_cstring_bytes
#define CHANNEL 1

static amqp_connection_state_t connection;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

static void answered(const char *what) {
  require(amqp_get_rpc_reply(connection).reply_type == AMQP_RESPONSE_NORMAL, what);
}

static long long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static amqp_table_entry_t text(const char *name, const char *value) {
  return (amqp_table_entry_t){TEXT(name), {.kind = AMQP_FIELD_KIND_UTF8, .value.bytes = TEXT(value)}};
}

static void publish(const char *exchange, const char *key, const char *name, amqp_table_entry_t header) {
  amqp_basic_properties_t properties = {._flags = AMQP_BASIC_HEADERS_FLAG, .headers = {1, &header}};
  int status = amqp_basic_publish(connection, CHANNEL, TEXT(exchange), TEXT(key), 0, 0, &properties, TEXT(name));
  require(status == AMQP_STATUS_OK, name);
}

static void declare(void) {
  amqp_table_entry_t delayed = text("x-delayed-type", "direct");
  amqp_exchange_declare(connection, CHANNEL, TEXT("shop"), TEXT("x-delayed-message"), 0, 1, 0, 0,
                        (amqp_table_t){1, &delayed});
  answered("exchange.declare");
  amqp_queue_declare(connection, CHANNEL, TEXT("orders"), 0, 1, 0, 0, amqp_empty_table);
  answered("queue.declare");
  amqp_queue_bind(connection, CHANNEL, TEXT("orders"), TEXT("shop"), TEXT("orders"), amqp_empty_table);
  answered("queue.bind");
  amqp_table_entry_t waiting[] = {
      {TEXT("x-message-ttl"), {.kind = AMQP_FIELD_KIND_U16, .value.u16 = 500}},
      text("x-dead-letter-exchange", ""),
      text("x-dead-letter-routing-key", "orders"),
  };
  amqp_queue_declare(connection, CHANNEL, TEXT("waiting"), 0, 1, 0, 0, (amqp_table_t){3, waiting});
  answered("queue.declare with a TTL");
}

int main(void) {
  struct amqp_connection_info url;
  require(amqp_parse_url(getenv("AMQP_URL"), &url) == AMQP_STATUS_OK, "reading AMQP_URL");
  connection = amqp_new_connection();
  require(amqp_socket_open(amqp_tcp_socket_new(connection), url.host, url.port) == AMQP_STATUS_OK, "connecting");
  amqp_rpc_reply_t login =
      amqp_login(connection, url.vhost, 0, AMQP_DEFAULT_FRAME_SIZE, 60, AMQP_SASL_METHOD_PLAIN, url.user, url.password);
  require(login.reply_type == AMQP_RESPONSE_NORMAL, "login");
  amqp_channel_open(connection, CHANNEL);
  answered("channel.open");
  declare();

  long long start_ms = now_ms();
  amqp_tx_select(connection, CHANNEL);
  answered("tx.select");
  publish("", "waiting", "ttl", text("shop", "north"));
  publish("shop", "orders", "x-delay",
          (amqp_table_entry_t){TEXT("x-delay"), {.kind = AMQP_FIELD_KIND_U32, .value.u32 = 700}});
  publish("", "orders", "x-deliver-in", text("x-deliver-in", "0.9s"));
  amqp_tx_commit(connection, CHANNEL);
  answered("tx.commit");

  amqp_basic_consume(connection, CHANNEL, TEXT("orders"), amqp_empty_bytes, 0, 0, 0, amqp_empty_table);
  answered("basic.consume");
  for (int i = 0; i < 3; i++) {
    amqp_envelope_t envelope;
    require(amqp_consume_message(connection, &envelope, NULL, 0).reply_type == AMQP_RESPONSE_NORMAL, "receiving");
    amqp_bytes_t body = envelope.message.body;
    printf("%.*s %lld\n", (int)body.len, (char *)body.bytes, now_ms() - start_ms);
    require(amqp_basic_ack(connection, CHANNEL, envelope.delivery_tag, 0) == AMQP_STATUS_OK, "basic.ack");
    amqp_destroy_envelope(&envelope);
  }
  amqp_tx_commit(connection, CHANNEL);
  answered("tx.commit of the acks");
  require(amqp_connection_close(connection, AMQP_REPLY_SUCCESS).reply_type == AMQP_RESPONSE_NORMAL, "closing");
  return amqp_destroy_connection(connection);
}
