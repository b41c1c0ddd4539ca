"""A flash sale: many buyers at once, one item each, and never more sold than are in stock."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import redis

store = redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))

BUY = store.register_script("""
    if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 'already bought' end
    if tonumber(redis.call('GET', KEYS[1]) or 0) == 0 then return 'sold out' end
    redis.call('DECR', KEYS[1])
    redis.call('SADD', KEYS[2], ARGV[1])
    redis.call('EXPIRE', KEYS[2], 86400, 'NX')
    return 'bought'
""")


def buy(buyer: int) -> str:
    return str(BUY(keys=["sale:stock", "sale:buyers"], args=[buyer]).decode())


store.delete("sale:buyers")
store.set("sale:stock", 10, ex=3600)  # The sale ends when this key does.

with ThreadPoolExecutor(8) as pool:
    outcomes = Counter(pool.map(buy, [*range(50), *range(50)]))  # Everyone clicks twice.
for outcome, count in sorted(outcomes.items()):
    print(f"{outcome}: {count}")
