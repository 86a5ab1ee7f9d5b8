"""Schedules messages in one run, and receives them in another.

    reminders.py schedule DELAY_MS...   sends one for each delay in each way, and prints each once it is confirmed
    reminders.py receive COUNT          prints that many as they come, and any that follow at once
"""

import json
import os
import sys
import time

import pika

QUEUE = "reminders"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def schedule(delays_ms: list[int]) -> None:
    channel.queue_declare(QUEUE, durable=True)
    dead_letters = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": QUEUE}
    channel.queue_declare("waiting", durable=True, arguments=dead_letters)
    channel.exchange_declare("later", "x-delayed-message", durable=True, arguments={"x-delayed-type": "fanout"})
    channel.queue_bind(QUEUE, "later")
    channel.confirm_delivery()
    for delay_ms in delays_ms:
        ways = {
            "x-deliver-in": ("", QUEUE, pika.BasicProperties(headers={"x-deliver-in": delay_ms})),
            "x-delay": ("later", "", pika.BasicProperties(headers={"x-delay": delay_ms})),
            "expiration": ("", "waiting", pika.BasicProperties(expiration=str(delay_ms))),
        }
        for way, (exchange, routing_key, properties) in ways.items():
            body = json.dumps({"way": way, "delayMs": delay_ms, "dueMs": now_ms() + delay_ms})
            channel.basic_publish(exchange, routing_key, body, properties)
            print(body)


def receive(count: int) -> None:
    for delivery, _properties, body in channel.consume(QUEUE, inactivity_timeout=0.5):
        if delivery:
            print(json.dumps({**json.loads(body), "arrivedMs": now_ms()}))
            channel.basic_ack(delivery.delivery_tag)
            count -= 1
        elif count <= 0:
            return


with pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as connection:
    channel = connection.channel()
    numbers = [int(text) for text in sys.argv[2:]]
    if sys.argv[1] == "schedule":
        schedule(numbers)
    else:
        receive(*numbers)
