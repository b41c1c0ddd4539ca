"""The time from a deadline to its `expired` event at a subscriber."""

from collections.abc import Iterator

from bench.rig import Rig, Row
from bench.scenarios import EXPIRED_EVENTS


def rows(rig: Rig) -> Iterator[Row]:
    for others in (0, rig.keys(1)):
        with rig.filled(others, rig.set_for_an_hour, *EXPIRED_EVENTS) as servers:
            lags = [rig.probe(server.port, "lag", 10_000, 2000, 5000)["p99"] for server in servers]
        yield Row(f"Expired event among {others:,} other keys: p99 lag, ms", lags)
