"""Dramatiq's delays, retries and dead letters."""
import logging
import os
import queue
import time

import dramatiq
from dramatiq.brokers.rabbitmq import RabbitmqBroker

logging.disable(logging.ERROR)
broker = RabbitmqBroker(url=os.environ["AMQP_URL"], confirm_delivery=True, max_priority=10)
dramatiq.set_broker(broker)
handled = queue.Queue()
tried = set()


@dramatiq.actor(queue_name="orders", min_backoff=1000, max_backoff=1000, max_retries=1)
def close(name, sent):
    if name == "hopeless" or (name == "retry" and name not in tried):
        tried.add(name)
        raise RuntimeError(name)
    handled.put(f"{name} {(time.time() - sent) * 1000:.0f}")


worker = dramatiq.Worker(broker, worker_timeout=100, worker_threads=2)
worker.start()
close.send("hopeless", time.time())
close.send("retry", time.time())
close.send_with_options(args=("delay", time.time()), delay=1500, broker_priority=5)
for _ in range(2):
    print(handled.get(timeout=60))
while broker.get_queue_message_counts("orders")[2] == 0:
    time.sleep(0.05)
worker.stop()
broker.close()
