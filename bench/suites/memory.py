"""What a key with a deadline costs beyond its own bytes."""

import statistics
import time
from collections.abc import Iterator

from bench.rig import HOUR, Rig, Row
from tests.harness import Server


def rows(rig: Rig) -> Iterator[Row]:
    def overhead(server: Server) -> list[float]:
        """A mean over key counts and value sizes, so no table or size class is at its best."""
        idle, keys = server.rss(), rig.keys(1)
        payload = 0
        found = []
        for step in range(4):
            value = rig.value + "v" * 5 * step
            rig.fill(server, keys, f"SET {step}{rig.key[1:]} {value} {HOUR}")
            time.sleep(0.5)
            payload += keys * (len(rig.key) + len(value))
            found.append((server.rss() - idle - payload) / (keys * (step + 1)))
        return [idle / 1e6, statistics.mean(found)]

    idle, per_key = rig.each(overhead)
    yield Row("RSS when empty, MB", idle)
    yield Row("RSS beyond key and value, B a key", per_key)
