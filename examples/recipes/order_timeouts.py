"""Order timeouts that outlast a kill -9 of the server and a consumer that dies.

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

Entries = list[tuple[str, dict[str, str]]]

orders = size(100_000)
cancelled: Counter[tuple[str, str]] = Counter()  # Stands for the database.


@contextlib.contextmanager
def server_until_killed(directory: str) -> Iterator[redis.Redis]:
    path = f"{directory}/socket"
    flags = "--port 0 --notify-keyspace-events Ex"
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
            basket = f"basket {n}" if n else "too large for an entry " * 100_000
            batch.set(f"order:{n}", basket, pxat=start + 3000 * n // orders)
        batch.execute()


def take(store: redis.Redis, consumer: str) -> Entries:
    found = store.xreadgroup("shop", consumer, {"timeouts": ">"}, count=1000, block=100)
    return list(found[0][1]) if found else []


def take_over(store: redis.Redis, consumer: str) -> Iterator[Entries]:
    """What other consumers took over a second ago, and never acknowledged."""
    position = None
    while position != "0-0":
        position, entries, _ = store.xautoclaim(
            "timeouts", "shop", consumer, min_idle_time=1000, start_id=position or "0-0"
        )
        yield entries


def load_basket(key: str) -> str:
    """Stands for a query."""
    return f"basket {key.removeprefix('order:')}"


def cancel(store: redis.Redis, entries: Entries) -> None:
    for _, fields in entries:
        if fields["reason"] == "expired":
            basket = load_basket(fields["key"]) if "omitted" in fields else fields["value"]
            cancelled[fields["key"], basket] += 1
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
        store.execute_command("RULE", "SET", "order:", "FEED", "timeouts", "PROTECT")
        store.xgroup_create("timeouts", "shop", mkstream=True)
        listener, heard = listen(store), 0
        place_orders(store)
        while len(cancelled) < orders // 5:
            cancel(store, take(store, "first"))
            heard += count_events(listener)
        take(store, "first")  # This consumer dies here, with work in hand.
    time.sleep(1)  # More orders time out while the server is down.

    with server_until_killed(directory) as store:
        listener = listen(store)
        for entries in take_over(store, "second"):
            cancel(store, entries)
        while store.dbsize() > 10 * orders + 1:
            cancel(store, take(store, "second"))
            heard += count_events(listener)
        while entries := take(store, "second"):
            cancel(store, entries)
        heard += count_events(listener)
        print("entries in the feed:", store.xlen("timeouts"))

once = sum(cancelled[f"order:{n}", f"basket {n}"] == 1 for n in range(orders))
print("orders cancelled once, with their baskets:", once)
print("notifications heard:", heard)
