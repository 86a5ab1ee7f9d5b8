sinks:
  kafka:
    url: kafka://127.0.0.1:9092
    topics: [order-timeouts]
sources:
  delays:
    url: kafka://127.0.0.1:9092
    topic: delays
    to: kafka
