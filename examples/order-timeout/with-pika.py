"""Closes an order that is still unpaid after a delay, using an x-delayed-message exchange.

    python3 with-pika.py [seconds]
"""

import json
import os
import sys

import pika
from pika.adapters.blocking_connection import BlockingChannel

URL = os.environ.get("AMQP_URL", "amqp://guest:guest@127.0.0.1:5672")
DELAY_SECONDS = int(sys.argv[1]) if len(sys.argv) > 1 else 3  # A real shop would wait 30 minutes: 30 * 60.
EXCHANGE = "python.orders"
QUEUE = "python.order-timeouts"

orders: dict[int, str] = {}  # Stands in for the shop's database.


def place_order(channel: BlockingChannel, order_id: int) -> None:
    orders[order_id] = "unpaid"
    properties = pika.BasicProperties(
        delivery_mode=pika.spec.PERSISTENT_DELIVERY_MODE,
        content_type="application/json",
        headers={"x-delay": DELAY_SECONDS * 1000},
    )
    # This returns with the confirm. From then on, the check survives a crash of the broker.
    channel.basic_publish(EXCHANGE, "timeout", json.dumps({"orderId": order_id}), properties)
    print(f"order {order_id} placed, to be checked in {DELAY_SECONDS}s")


def check_order(order_id: int) -> None:
    """A check can come twice, so it changes only an order that is still unpaid."""
    status = orders.get(order_id, "unknown")
    if status == "unpaid":
        orders[order_id] = "closed"
        print(f"order {order_id} closed: not paid in time")
    else:
        print(f"order {order_id} left alone: {status}")


with pika.BlockingConnection(pika.URLParameters(URL)) as connection:
    channel = connection.channel()
    channel.exchange_declare(EXCHANGE, "x-delayed-message", durable=True, arguments={"x-delayed-type": "direct"})
    channel.queue_declare(QUEUE, durable=True)
    channel.queue_bind(QUEUE, EXCHANGE, "timeout")
    channel.confirm_delivery()

    place_order(channel, 1001)
    place_order(channel, 1002)
    orders[1001] = "paid"
    print("order 1001 paid")

    # In a shop, the rest is a worker that runs for ever.
    unchecked = set(orders)
    channel.basic_qos(prefetch_count=10)
    for delivery, _properties, body in channel.consume(QUEUE):
        order_id = json.loads(body)["orderId"]
        check_order(order_id)
        channel.basic_ack(delivery.delivery_tag)  # Only after the work: if the worker dies first, it comes again.
        unchecked.discard(order_id)
        if not unchecked:
            break
