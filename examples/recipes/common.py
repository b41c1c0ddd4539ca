"""What the recipes share: the connection, the size of the run, and a slow stand-in database."""

import os
import sys
import threading
import time

import redis


def connect() -> redis.Redis:
    url = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379")
    return redis.from_url(url, decode_responses=True)


def size(default: int) -> int:
    """The program's argument, if it has one."""
    return int(sys.argv[1]) if len(sys.argv) > 1 else default


class Database:
    """Has a row for each id below `rows`, takes its time over each query, and counts them."""

    def __init__(self, rows: int, seconds: float) -> None:
        self.rows = rows
        self.seconds = seconds
        self.queries = 0
        self._counting = threading.Lock()

    def query(self, row: int) -> str | None:
        with self._counting:
            self.queries += 1
        time.sleep(self.seconds)
        return f"row {row}" if row < self.rows else None
