"""Whether cost stays flat as the keys grow to 20 million, and the longest wait on the way."""

from collections.abc import Iterator

from bench.rig import Rig, Row
from tests.harness import Server

_MILLIONS = (0.2, 2, 20)


def rows(rig: Rig) -> Iterator[Row]:
    for millions in _MILLIONS:
        keys = rig.keys(millions)
        with rig.filled(0, "PING") as servers:
            empty = [server.rss() for server in servers]
            for server in servers:
                rig.fill(server, keys, rig.set_for_an_hour)
            sizes = [(s.rss() - before) / keys for s, before in zip(servers, empty, strict=True)]
            yield Row(f"{keys:,} keys: bytes a key, with its data", sizes)
            yield rig.rates(f"{keys:,} keys: GET", servers, f"GET {rig.key}", keys)

    def longest_waits(server: Server) -> list[float]:
        """For a batch of 60 KB of requests, and at last for a GET."""
        keys = rig.keys(_MILLIONS[-1])
        growing = rig.probe(server.port, "fill", keys, command=rig.set_for_an_hour)
        steady = rig.probe(server.port, "fill", keys, command=rig.set_for_an_hour)
        # Nine of every ten go, which leaves each page sparse.
        stem = rig.key[:-1]
        nine = " ".join(f"{stem}{digit}" for digit in range(9))
        shrinking = rig.probe(server.port, "fill", keys // 10, command=f"DEL {nine}")
        after = rig.probe(server.port, "pulse", 2)
        return [found["max"] for found in (steady, growing, shrinking, after)]

    phases = ("overwriting (the machine's noise)", "growing", "shrinking", "compacting")
    for phase, waits in zip(phases, rig.each(longest_waits), strict=True):
        yield Row(f"Longest wait while {phase}, ms", waits)
