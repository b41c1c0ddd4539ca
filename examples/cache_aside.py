"""Cache-aside: read through the cache, and drop the cached copy on a write."""

import json
import os

import redis

cache = redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))
database = {7: {"price": 30}}


def get_product(product_id: int) -> dict[str, int]:
    key = f"product:{product_id}"
    if cached := cache.get(key):
        print("hit:", cached.decode())
        return dict(json.loads(cached))
    product = database[product_id]
    cache.set(key, json.dumps(product), ex=300)  # Bounds how long a missed update can last.
    print("miss:", json.dumps(product))
    return product


def set_price(product_id: int, price: int) -> None:
    database[product_id]["price"] = price
    cache.delete(f"product:{product_id}")


for price in (25, 20):
    set_price(7, price)
    get_product(7)
    get_product(7)
