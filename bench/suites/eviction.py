"""Writes to a full cache, nearly all of which evict a key."""

from collections.abc import Iterator

from bench.rig import Rig, Row


def rows(rig: Rig) -> Iterator[Row]:
    keys, write = rig.keys(2), rig.set_for_an_hour
    limit = ("--maxmemory", keys * 32, "--maxmemory-policy", "allkeys-lru")
    with rig.filled(keys, write, *limit) as servers:
        yield rig.rates("SET EX while evicting", servers, write, keys * 50)
