"""Alibaba's Python SDK, driven by one JSON list on each line: a command and its arguments."""
import json
import sys

from mq_http_sdk.mq_client import MQClient
from mq_http_sdk.mq_exception import MQServerException
from mq_http_sdk.mq_producer import TopicMessage


def connect(port, key, secret):
    global producer, consumer
    client = MQClient(f"http://127.0.0.1:{port}", key, secret)
    producer = client.get_trans_producer("MQ_INST_1", "orders", "GID_shop")
    consumer = client.get_consumer("MQ_INST_1", "orders", "GID_billing", "paid||已发货")


def send(body, setters):
    message = TopicMessage(body, "已发货")
    for name, value in setters.items():
        getattr(message, f"set_{name}")(value)
    return producer.publish_message(message)


def run(command, *arguments):
    call = globals().get(command) or getattr(consumer, command, None) or getattr(producer, command)
    try:
        return call(*arguments)
    except MQServerException as error:
        return error.type


for line in sys.stdin:
    print(json.dumps(run(*json.loads(line)), default=vars), flush=True)
