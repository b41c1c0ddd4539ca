"""Order timeouts that outlast a kill -9 of the server and a consumer that stops.

This recipe starts a server of its own, in order to kill it: the program that EBB_SERVER names.
"""

import contextlib
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator

import redis
from common import size

orders = size(100_000)
cancelled: Counter[tuple[str, str]] = Counter()  # Stands for the database.


@contextlib.contextmanager
def server_until_killed(directory: str) -> Iterator[redis.Redis]:
    path = f"{directory}/socket"
    flags = "--port 0 --appendonly yes --notify-keyspace-events Ex --rule order: feed timeouts"
    argv = [os.environ.get("EBB_SERVER", "build/ebb-server"), *flags.split()]
    argv += ["--unixsocket", path, "--dir", directory]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as server:
        try:
            store = redis.Redis(unix_socket_path=path, decode_responses=True)
            while server.poll() is None:
                with contextlib.suppress(redis.ConnectionError):  # Also raised while it loads.
                    store.dbsize()
                    break
                time.sleep(0.01)
            yield store
        finally:
            server.kill()


def place_orders(store: redis.Redis) -> None:
    """Among ten times as many other keys. They time out over three seconds."""
    for first in range(0, 10 * orders, 1000):
        store.mset({f"other:{n}": n for n in range(first, first + 1000)})
    start = int(time.time() * 1000) + 500 + orders // 20
    with store.pipeline(transaction=False) as batch:
        for n in range(orders):
            batch.set(f"order:{n}", f"basket {n}", pxat=start + 3000 * n // orders)
        batch.execute()


def take(store: redis.Redis, position: str) -> list[tuple[str, dict[str, str]]]:
    """Position ">" is new entries, and "0" those that were taken but never acknowledged."""
    found = store.xreadgroup("shop", "worker", {"timeouts": position}, count=1000, block=100)
    return list(found[0][1]) if found else []


def cancel(store: redis.Redis, entries: list[tuple[str, dict[str, str]]]) -> None:
    cancelled.update((fields["key"], fields["value"]) for _, fields in entries)
    if entries:
        store.xack("timeouts", "shop", *(entry_id for entry_id, _ in entries))


def count_events(listener: redis.client.PubSub) -> int:
    """For comparison: how many `expired` notifications have arrived."""
    count = 0
    while message := listener.get_message():
        count += message["type"] == "message"
    return count


def listen(store: redis.Redis) -> redis.client.PubSub:
    listener = store.pubsub()
    listener.subscribe("__keyevent@0__:expired")
    return listener


with tempfile.TemporaryDirectory() as directory:
    with server_until_killed(directory) as store:
        store.xgroup_create("timeouts", "shop", mkstream=True)
        listener, heard = listen(store), 0
        place_orders(store)
        while len(cancelled) < orders // 5:
            cancel(store, take(store, ">"))
            heard += count_events(listener)
        take(store, ">")  # The consumer stops here, with work in hand.
    time.sleep(1)  # More orders time out while the server is down.

    with server_until_killed(directory) as store:
        listener = listen(store)
        cancel(store, take(store, "0"))
        while store.dbsize() > 10 * orders + 1:
            cancel(store, take(store, ">"))
            heard += count_events(listener)
        while entries := take(store, ">"):
            cancel(store, entries)
        heard += count_events(listener)
        print("entries in the feed:", store.xlen("timeouts"))

once = sum(cancelled[f"order:{n}", f"basket {n}"] == 1 for n in range(orders))
print("orders cancelled once, with their baskets:", once)
print("notifications heard:", heard)
