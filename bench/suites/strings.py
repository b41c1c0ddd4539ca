"""String commands on two million keys with deadlines, at three pipeline depths."""

from collections.abc import Iterator

from bench.rig import Rig, Row


def rows(rig: Rig) -> Iterator[Row]:
    keys, get, set_ex = rig.keys(2), f"GET {rig.key}", rig.set_for_an_hour
    with rig.filled(keys, set_ex) as servers:
        for name, command, depths in [
            ("GET", get, (64, 16, 1)),
            ("SET EX", set_ex, (64, 16, 1)),
            ("PEXPIRE", f"PEXPIRE {rig.key} 36%%%%%", (64,)),
            ("INCR", f"INCR n{rig.key}", (64,)),
        ]:
            for depth in depths:
                yield rig.rates(f"{name}, pipeline {depth}", servers, command, keys, depth)
