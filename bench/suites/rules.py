"""What lifetime rules cost, and how fast keys die into a feed. Only Ebb has them."""

import statistics
from collections.abc import Iterator

from bench.rig import BenchError, Rig, Row, call
from bench.scenarios import mass_expiry

_ROUNDS = 5


def rows(rig: Rig) -> Iterator[Row]:
    yield from _cost_of_rules(rig)
    yield Row("Fed expiries, k/s", [_fed_expiries(rig)])


def _cost_of_rules(rig: Rig) -> Iterator[Row]:
    """The keys fall evenly under all of the rules, which one server has and lacks by turns."""
    keys = rig.keys(1)
    key = "k:" + "#" * len(str(keys - 1))
    prefixes = [f"k:{n:02}" for n in range(100)]
    rules = [["RULE", "SET", p, "TTL", "1h", "MAXTTL", "1d", "PROTECT"] for p in prefixes]
    no_rules = [["RULE", "DEL", prefix] for prefix in prefixes]
    set_ex = f"SET {key} {rig.value} EX 3600"
    with rig.serve(rig.binaries["Ebb"]) as server, server.connect() as client:
        rig.fill(server, keys, set_ex)

        def rate(command: str, ruled: bool) -> float:
            client.pipeline(rules if ruled else no_rules)
            return rig.rate(server.port, command, keys, 64)

        for name, command in [("GET", f"GET {key}"), ("SET EX", set_ex)]:
            pairs = [(rate(command, False), rate(command, True)) for _ in range(_ROUNDS)]
            plain, ruled = (statistics.median(rates) for rates in zip(*pairs, strict=True))
            yield Row(f"{name} with no rule, k/s", [plain])
            yield Row(f"{name} with 100 rules, k/s", [ruled])


def _fed_expiries(rig: Rig) -> float:
    keys = rig.keys(1)
    with rig.serve(rig.binaries["Ebb"], "--rule", "m", "feed", "dead") as server:
        call(server, "XGROUP", "CREATE", "dead", "readers", "$", "MKSTREAM")
        seconds = mass_expiry(rig, server, keys, patience=60).held[-1][0]
        if call(server, "XLEN", "dead") != keys:
            raise BenchError("the feed does not have an entry for each key")
    return keys / seconds / 1000
