"""Celery's native delayed delivery: countdown, eta and retry, through its 28 levels of quorum queues."""
import os
import subprocess
import sys
import time
from datetime import datetime, timedelta, timezone

from celery import Celery
from kombu import Exchange, Queue

app = Celery("shop", broker=os.environ["AMQP_URL"], backend="rpc://")
app.conf.update(
    task_queues=[Queue("orders", Exchange("shop", "topic"), "orders", queue_arguments={"x-queue-type": "quorum"})],
    task_default_queue="orders",
    task_default_exchange="shop",
    task_default_exchange_type="topic",
    task_default_routing_key="orders",
    worker_redirect_stdouts=False,
    broker_transport_options={"confirm_publish": True},
)


@app.task(bind=True, name="close")
def close(self, name, sent, failures=0):
    if self.request.retries < failures:
        raise self.retry(countdown=1)
    # Without a death, the worker would have kept the task in its own memory.
    place = "broker" if self.request.headers and "x-death" in self.request.headers else "worker"
    return f"{name}-in-{place} {(time.time() - sent) * 1000:.0f}"


if sys.argv[1:] == ["worker"]:
    app.worker_main(["--quiet", "worker", "--pool", "solo", "--loglevel", "ERROR"])
else:
    worker = subprocess.Popen([sys.executable, __file__, "worker"], stdout=subprocess.DEVNULL)
    try:
        # The worker declares the levels as it starts, so its first answer shows that they are there.
        close.delay("first", time.time()).get(timeout=90)
        close.apply_async(("in-40-days", time.time()), countdown=40 * 86400)
        results = [
            close.apply_async(("eta", time.time()), eta=datetime.now(timezone.utc) + timedelta(seconds=4)),
            close.apply_async(("countdown", time.time()), countdown=3),
            close.delay("retry", time.time(), failures=2),
        ]
        for result in results:
            print(result.get(timeout=60))
    finally:
        worker.terminate()
        worker.wait()
