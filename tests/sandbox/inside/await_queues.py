"""Exit once every background service listens on its queue. A job sent before that would be lost."""

import sys
import time

import amqp

from ..layout import ARRAYS, COMPUTE_ZONES, MQ_PORT

QUEUES = [
    "conductor",
    "scheduler",
    "cinder-scheduler",
    "octavia_provisioning_v2",
    *(f"compute.{host}" for host in COMPUTE_ZONES),
    *(f"cinder-volume.sandbox@{array}" for array in ARRAYS),
]


def has_consumer(connection, queue):
    try:
        with connection.channel() as channel:
            return channel.queue_declare(queue, passive=True).consumer_count > 0
    except amqp.NotFound:
        return False


deadline = time.monotonic() + 120
with amqp.Connection(f"127.0.0.1:{MQ_PORT}") as connection:
    for queue in QUEUES:
        while not has_consumer(connection, queue):
            if time.monotonic() > deadline:
                sys.exit(f"The queue {queue} has no consumer: see that service's log.")
            time.sleep(0.3)
