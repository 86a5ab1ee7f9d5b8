"""Celery's native delayed delivery: countdown, eta and retry, through its 28 levels of quorum queues."""
import os
import queue
import time
from datetime import datetime, timedelta, timezone

from celery import Celery
from celery.contrib.testing.worker import start_worker
from kombu import Exchange, Queue

app = Celery("shop", broker=os.environ["AMQP_URL"], backend="rpc://")
app.conf.update(
    task_queues=[Queue("orders", Exchange("shop", "topic"), "orders", queue_arguments={"x-queue-type": "quorum"})],
    task_default_queue="orders",
    task_default_exchange="shop",
    task_default_exchange_type="topic",
    task_default_routing_key="orders",
    broker_transport_options={"confirm_publish": True},
)
handled = queue.Queue()


@app.task(bind=True)
def close(self, name, sent, failures=0):
    if self.request.retries < failures:
        raise self.retry(countdown=1)
    # Without a death, the worker would have kept the task in its own memory.
    place = "broker" if self.request.headers and "x-death" in self.request.headers else "worker"
    handled.put(f"{name}-in-{place} {(time.time() - sent) * 1000:.0f}")
    return name


with start_worker(app, perform_ping_check=False, loglevel="ERROR"):
    close.apply_async(("in-40-days", time.time()), countdown=40 * 86400)
    close.apply_async(("eta", time.time()), eta=datetime.now(timezone.utc) + timedelta(seconds=5.9))
    close.delay("retry", time.time(), failures=2)
    result = close.apply_async(("countdown", time.time()), countdown=3)
    assert result.get(timeout=60) == "countdown"
    for _ in range(3):
        print(handled.get(timeout=60))
