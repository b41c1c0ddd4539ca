"""Ways in which keys die, for the expiry suites and the comparison of strategies."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bench.rig import BenchError, Rig, call
from tests.harness import Server

# The least that any server fills in a second, which says how far off a shared deadline must be.
_FILL_RATE = 350_000

EXPIRED_EVENTS = ("--notify-keyspace-events", "Ex")


@dataclass(frozen=True)
class Aftermath:
    held: list[tuple[float, int]]  # Seconds since the first deadline, and dead keys held then.
    cpu_seconds: float
    # Percentiles of a GET's latency in the first second, in ms, if it was measured.
    waits: dict[str, float] = field(default_factory=dict)


def mass_expiry(rig: Rig, server: Server, keys: int, patience: float) -> Aftermath:
    """Gives `keys` new keys one deadline, and watches until they are gone or patience ends."""
    others = call(server, "DBSIZE")
    deadline = time.time() + 1.5 + keys / _FILL_RATE
    rig.fill(server, keys, f"SET m{rig.key[1:]} {rig.value} PXAT {int(deadline * 1000)}")
    _sleep_until(deadline - 0.05)

    cpu_before = server.cpu_seconds()
    held = [(0.0, keys)]
    with ThreadPoolExecutor() as pool, server.connect() as client:
        waits = pool.submit(rig.probe, server.port, "pulse", 1)
        time.sleep(max(0, deadline - time.time()))
        while held[-1][1] > 0 and held[-1][0] < patience:
            time.sleep(0.01)
            dead = client("DBSIZE") - others
            held.append((time.time() - deadline, dead))
    return Aftermath(held, server.cpu_seconds() - cpu_before, waits.result())


def steady_expiry(rig: Rig, server: Server, per_ms: int, seconds: int) -> Aftermath:
    """Has `per_ms` keys come due in every millisecond, and watches for as long as they do."""
    others = call(server, "DBSIZE")
    keys = per_ms * seconds * 1000
    first_ms = int(time.time() * 1000) + 1000 + keys // 100
    held = []
    with server.connect() as client:
        client.pipeline(
            ("SET", f"s:{n}", rig.value, "PXAT", first_ms + n // per_ms) for n in range(keys)
        )
        _sleep_until(first_ms / 1000)
        cpu_before = server.cpu_seconds()
        while (elapsed_ms := int(time.time() * 1000) - first_ms) < seconds * 1000:
            alive = keys - elapsed_ms * per_ms
            held.append((elapsed_ms / 1000, max(0, client("DBSIZE") - others - alive)))
            time.sleep(0.02)
    return Aftermath(held, server.cpu_seconds() - cpu_before)


def _sleep_until(instant: float) -> None:
    if (wait := instant - time.time()) < 0:
        raise BenchError("setting the keys outlasted their deadline")
    time.sleep(wait)
