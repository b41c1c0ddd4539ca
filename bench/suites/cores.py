"""The share of Ebb's time that is spent under the engine lock, and what more reactors could give.

With a share s, n reactors can do at most min(n, 1 / s) times the work of one. That is a ceiling:
it leaves out the cost of passing the lock, and the data, from core to core.
"""

from collections.abc import Iterator

from bench.rig import Rig, Row

_REACTORS = (4, 8, 16)


def rows(rig: Rig) -> Iterator[Row]:
    keys = rig.keys(2)
    with rig.serve(rig.binaries["Ebb"]) as server, server.connect() as client:
        rig.fill(server, keys, rig.set_for_an_hour)
        for name, command in [("GET", f"GET {rig.key}"), ("SET EX", rig.set_for_an_hour)]:
            for depth in (1, 16, 64):
                client("CONFIG", "RESETSTAT")
                before = server.cpu_seconds()
                rate = rig.rate(server.port, command, keys, depth)
                locked = float(client.info("cpu")["used_engine_sec"])
                share = locked / (server.cpu_seconds() - before)
                title = f"{name}, pipeline {depth}"
                yield Row(f"{title}: under the lock, %", [share * 100])
                for count in _REACTORS:
                    yield Row(f"{title}: ceiling of {count}, k/s", [rate * min(count, 1 / share)])
