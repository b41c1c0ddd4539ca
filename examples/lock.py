"""A SETNX lock. redis-py takes it with SET NX PX, and a script frees it only for its holder."""

import os
from concurrent.futures import ThreadPoolExecutor

import redis
from redis.exceptions import LockNotOwnedError

store = redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))


def deposit(amount: int) -> None:
    with store.lock("lock:balance", timeout=30, sleep=0.01):
        store.set("balance", int(store.get("balance") or 0) + amount)


store.delete("balance")
with ThreadPoolExecutor(4) as pool:
    list(pool.map(deposit, [5] * 20))
print("20 deposits of 5:", int(store.get("balance") or 0))

stalled = store.lock("lock:report", timeout=0.1)
stalled.acquire()
with store.lock("lock:report", timeout=30, sleep=0.01):
    print("the stalled holder's lock expired, and another took it")
    try:
        stalled.release()
    except LockNotOwnedError:
        print("the stalled holder cannot release it")
