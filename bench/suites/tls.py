"""String commands over TLS 1.3, with AES-128-GCM and a P-256 certificate."""

from collections.abc import Iterator

from bench.rig import Rig, Row


def rows(rig: Rig) -> Iterator[Row]:
    keys, get, set_ex = rig.keys(2), f"GET {rig.key}", rig.set_for_an_hour
    with rig.filled(keys, set_ex, tls=True) as servers:
        for name, command, depth in [("GET", get, 64), ("GET", get, 1), ("SET EX", set_ex, 64)]:
            yield rig.rates(f"{name} over TLS, pipeline {depth}", servers, command, keys, depth)
