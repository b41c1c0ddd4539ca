"""Cancels each unpaid order when its key expires.

Events reach only those who are listening, so a real shop also sweeps its orders at start-up.
"""

import os

import redis

store = redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"), decode_responses=True)

# Adds expiry events to whichever others are on.
events = store.config_get("notify-keyspace-events")["notify-keyspace-events"]
store.config_set("notify-keyspace-events", events + "Ex")

listener = store.pubsub()
listener.psubscribe("__keyevent@*__:expired")
next(listener.listen())  # The confirmation: no event can be missed from here on.

store.set("unpaid:1001", "", ex=900)
store.set("unpaid:1002", "", px=200)

if store.delete("unpaid:1001"):  # Only one of the payment and the timeout can win.
    print("order 1001 paid")

for message in listener.listen():
    kind, _, order = message["data"].partition(":")
    if kind == "unpaid":
        print(f"order {order} cancelled")
        break
