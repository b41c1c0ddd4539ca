"""Whether cost stays flat as the keys grow to 20 million, and the longest wait on the way."""

from collections.abc import Iterator

from bench.rig import Rig, Row
from tests.harness import Server

_MILLIONS = (0.2, 2, 20)
_STRETCHES = 40
_RUNS = 5


def rows(rig: Rig) -> Iterator[Row]:
    yield from _costs(rig)
    yield from _longest_waits(rig)


def _costs(rig: Rig) -> Iterator[Row]:
    for millions in _MILLIONS:
        keys = rig.keys(millions)
        with rig.filled(0, "PING") as servers:
            empty = [server.rss() for server in servers]
            for server in servers:
                rig.fill(server, keys, rig.set_for_an_hour)
            sizes = [(s.rss() - before) / keys for s, before in zip(servers, empty, strict=True)]
            yield Row(f"{keys:,} keys: bytes a key, with its data", sizes)
            yield rig.rates(f"{keys:,} keys: GET", servers, f"GET {rig.key}", keys)


def _longest_waits(rig: Rig) -> Iterator[Row]:
    """Of Ebb alone. A stall of its own comes in the same stretch of every run, and one of the
    machine's does not. So each stretch counts as in its best run, and the worst of those is given.
    """
    runs = []
    for _ in range(_RUNS):
        with rig.serve(rig.binaries["Ebb"]) as server:
            runs.append(_waits_by_stretch(rig, server))
    for phase in runs[0]:
        waits = [run[phase] for run in runs]
        recurring = max(min(stretch) for stretch in zip(*waits, strict=True))
        worst = max(max(run) for run in waits)
        yield Row(f"Longest wait that recurs while {phase}, ms", [recurring])
        yield Row(f"Longest wait in any run while {phase}, ms", [worst])


def _waits_by_stretch(rig: Rig, server: Server) -> dict[str, list[float]]:
    """For a batch of 60 KB of requests, and at last for a GET."""
    keys = rig.keys(_MILLIONS[-1]) // _STRETCHES
    patterns = [f"{stretch:02}{rig.key[2:]}" for stretch in range(_STRETCHES)]

    def write(key: str) -> float:
        return rig.probe(server.port, "fill", keys, command=f"SET {key} {rig.value} EX 3600")["max"]

    def delete(key: str) -> float:
        """Nine of every ten, which leaves each page sparse."""
        commands = " ; ".join(f"DEL {key[:-1]}{digit}" for digit in range(9))
        return rig.probe(server.port, "fill", keys // 10, command=commands)["max"]

    return {
        "growing": [write(key) for key in patterns],
        "overwriting": [write(key) for key in patterns],
        "shrinking and compacting": [delete(key) for key in patterns],
        "giving back the rest": [rig.probe(server.port, "pulse", 0.25)["max"] for _ in range(8)],
    }
