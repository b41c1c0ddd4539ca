"""How soon dead keys are reclaimed, and what other clients notice meanwhile."""

from collections.abc import Iterator

from bench.rig import ROUNDS, Rig, Row
from bench.scenarios import mass_expiry, steady_expiry
from tests.harness import Server


def rows(rig: Rig) -> Iterator[Row]:
    def all_at_once(server: Server) -> list[float]:
        found = mass_expiry(rig, server, rig.keys(2), patience=60)
        return [found.held[-1][0] * 1000, found.waits["p99"]]

    def steadily(server: Server) -> list[float]:
        rig.fill(server, rig.keys(1), rig.set_for_an_hour)
        return [max(dead for _, dead in steady_expiry(rig, server, per_ms=10, seconds=3).held)]

    reclaim, wait = rig.each(all_at_once, rounds=ROUNDS)
    yield Row("Mass expiry: until all are gone, ms", reclaim)
    yield Row("Mass expiry: GET p99 meanwhile, ms", wait)
    yield Row("10,000 expiries a second: most dead keys held", rig.each(steadily)[0])
