"""Appends to a hundred capped streams."""

from collections.abc import Iterator

from bench.rig import Rig, Row


def rows(rig: Rig) -> Iterator[Row]:
    command = f"XADD x:## MAXLEN ~ 1000 * f {rig.value}"
    with rig.filled(100, command) as servers:
        yield rig.rates("XADD MAXLEN", servers, command, keys=100)
