"""How the soak says that something is wrong."""

from collections.abc import Callable, Mapping
from typing import Any

from tests.harness import wait_until


class Failure(Exception):
    pass


def expect(what: object, actual: Any, wanted: Any) -> None:
    """Of two mappings, it reports the first key under which they differ."""
    if actual == wanted:
        return
    if isinstance(actual, Mapping) and isinstance(wanted, Mapping):
        for key in {**actual, **wanted}:
            expect(f"{what}, at {key!r:.300}", actual.get(key), wanted.get(key))
    raise Failure(f"{what!s:.1000}\n  is:        {actual!r:.2000}\n  should be: {wanted!r:.2000}")


def expect_soon(what: str, read: Callable[[], object], wanted: object) -> None:
    try:
        wait_until(lambda: read() == wanted)
    except TimeoutError:
        expect(what, read(), wanted)
