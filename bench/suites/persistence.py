"""Saving and loading a snapshot, and writing with the append-only log on."""

import time
from collections.abc import Iterator

from bench.rig import HOUR, ROUNDS, BenchError, Rig, Row, call
from tests.harness import Server


def rows(rig: Rig) -> Iterator[Row]:
    keys, write = rig.keys(3), f"SET {rig.key} {'%' * len(rig.value)} {HOUR}"

    def save_and_load(server: Server) -> list[float]:
        rig.fill(server, keys, write)
        start = time.monotonic()
        call(server, "SAVE")
        saved = time.monotonic()
        server.kill()
        killed = time.monotonic()
        server.start()
        loaded = time.monotonic()
        if call(server, "DBSIZE") != keys:
            raise BenchError("keys were lost in the snapshot")
        return [(saved - start) * 1000, (loaded - killed) * 1000]

    save, load = rig.each(save_and_load, rounds=ROUNDS)
    yield Row("SAVE, ms", save)
    yield Row("Restart from the snapshot, ms", load)
    log = ("--appendonly", "yes", "--auto-aof-rewrite-percentage", 0)
    with rig.filled(keys, write, *log) as servers:
        yield rig.rates("SET EX with the log at everysec", servers, write, keys)
