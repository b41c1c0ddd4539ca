"""How late Ebb's `expired` events come when it has other things to do, or very many to send."""

import os
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.rig import ROUNDS, Rig, Row
from bench.scenarios import EXPIRED_EVENTS
from tests.harness import Server

_FLAGS = (*EXPIRED_EVENTS, "--client-output-buffer-limit", "pubsub 0 0 0")
_WINDOW_MS = 2000


def rows(rig: Rig) -> Iterator[Row]:
    keys = rig.keys(2)

    def lag(server: Server, per_second: int = 5000) -> float:
        dying = per_second * _WINDOW_MS // 1000
        return rig.probe(server.port, "lag", dying, _WINDOW_MS, 5000)["p99"]

    def saturate(server: Server) -> None:
        os.nice(10)  # Of this thread alone. The subscriber shares its core.
        rig.probe(server.port, "load", 32, 64, keys, 4, command=rig.set_for_an_hour)

    with rig.serve(rig.binaries["Ebb"], *_FLAGS) as server:
        # Their first deadlines fall inside the window, where the tree still expects them.
        rig.fill(server, keys, f"SET {rig.key} {rig.value} PX 3%%%")
        rig.fill(server, keys, f"EXPIRE {rig.key} 3600")
        yield Row(f"p99 lag after {keys:,} TTLs were extended, ms", [lag(server)])

        with ThreadPoolExecutor() as pool:
            load = pool.submit(saturate, server)
            yield Row("p99 lag while 32 clients saturate it, ms", [lag(server)])
            load.result()

        for per_second in (100_000, 500_000, 1_000_000):
            middle = statistics.median(lag(server, per_second) for _ in range(ROUNDS))
            yield Row(f"p99 lag at {per_second:,} expiries a second, ms", [middle])
