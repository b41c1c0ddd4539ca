"""A full sync, and writing with a replica attached. The replica shares the client's core."""

import contextlib
import time
from collections.abc import Iterator
from statistics import median

from bench.rig import ROUNDS, BenchError, Rig, Row, call
from tests.harness import Server
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

# Without this, a replica that falls behind is dropped, and its primary has less to do.
_PATIENT = ("--client-output-buffer-limit", "replica 0 0 0")


def rows(rig: Rig) -> Iterator[Row]:
    keys, write = rig.keys(1), rig.set_for_an_hour
    with contextlib.ExitStack() as stack:
        primaries = stack.enter_context(rig.filled(keys, write, *NO_SYNC_DELAY, *_PATIENT))
        binaries = list(rig.binaries.values())

        def sync(binary: str, primary: Server) -> float:
            with Server(binary) as replica:
                start = time.monotonic()
                follow(replica, primary)
                took = time.monotonic() - start
                if call(replica, "DBSIZE") != keys:
                    raise BenchError("keys were lost in the sync")
            return took * 1000

        def replicated_rate(binary: str, primary: Server) -> float:
            """Counts the time that the replica needs to catch up."""
            with Server(binary) as replica, primary.connect() as client:
                follow(replica, primary)
                rates = []
                for _ in range(ROUNDS):
                    client("CONFIG", "RESETSTAT")
                    start = time.monotonic()
                    rig.rate(primary.port, write, keys, 64)
                    catch_up(replica, primary)
                    done = int(client.info("stats")["total_commands_processed"])
                    rates.append(done / (time.monotonic() - start) / 1000)
            return median(rates)

        pairs = list(zip(binaries, primaries, strict=True))
        times = [median([sync(*pair) for _ in range(ROUNDS)]) for pair in pairs]
        yield Row("Full sync, ms", times)
        rates = [replicated_rate(*pair) for pair in pairs]
        yield Row("SET EX applied on a replica, k/s", rates, higher_is_better=True)
