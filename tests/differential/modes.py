"""Ways to compare Ebb's reply with Redis's. In all of them, an error must match to the letter."""

import re
from collections.abc import Callable

from tests.harness import Aggregate, Double, Error, Map, Reply, Set

Mode = Callable[[Reply, Reply], bool]

_LONG_DOUBLE = re.compile(rb"-?(?=[\d.]{16})\d+(\.\d+)?(e[-+]\d+)?")


def exact(ours: Reply, theirs: Reply) -> bool:
    return bool(ours == theirs)


def unordered(ours: Reply, theirs: Reply) -> bool:
    """The same elements in any order, at every depth. Suits the SCAN family with a large COUNT."""
    return exact(_sorted(ours, pairs=False), _sorted(theirs, pairs=False))


def unordered_pairs(ours: Reply, theirs: Reply) -> bool:
    """The same field-value pairs in any order, whether they come flat, nested or as a map."""
    return exact(_sorted(ours, pairs=True), _sorted(theirs, pairs=True))


def near(tolerance: int) -> Mode:
    """Positive integers, such as TTLs, may differ by `tolerance`."""

    def close(ours: Reply, theirs: Reply) -> bool:
        if isinstance(ours, int) and min(ours, theirs) > 0:
            return bool(abs(ours - theirs) <= tolerance)
        return exact(ours, theirs)

    return lambda ours, theirs: _each_leaf(close, ours, theirs)


near_seconds = near(10)
near_milliseconds = near(10_000)


def by_value(mode: Mode) -> Mode:
    """As `mode`, but long doubles count by value: Redis at times prints a needless last digit."""

    def shortest(text: bytes) -> bytes:
        return repr(float(text)).encode() if _LONG_DOUBLE.fullmatch(text) else text

    def reprinted(reply: Reply) -> Reply:
        if isinstance(reply, list):
            return [reprinted(element) for element in reply]
        if isinstance(reply, Double):
            return Double(shortest(reply.text.encode()).decode())
        return shortest(reply) if isinstance(reply, bytes) else reply

    return lambda ours, theirs: mode(reprinted(ours), reprinted(theirs))


def same_shape(ours: Reply, theirs: Reply) -> bool:
    """The same types and lengths throughout, for replies that depend on chance."""
    return _each_leaf(same_type, ours, theirs)


def same_type(ours: Reply, theirs: Reply) -> bool:
    """The same outermost type."""
    return type(ours) is type(theirs) and (not isinstance(ours, Error) or ours == theirs)


def _elements(reply: Reply) -> list[Reply] | None:
    if isinstance(reply, Aggregate):
        return reply.items
    return reply if isinstance(reply, list) else None


def _each_leaf(mode: Mode, ours: Reply, theirs: Reply) -> bool:
    if type(ours) is not type(theirs):
        return False
    left, right = _elements(ours), _elements(theirs)
    if left is None or right is None:
        return mode(ours, theirs)
    return len(left) == len(right) and all(
        _each_leaf(mode, *both) for both in zip(left, right, strict=True)
    )


def _sorted(reply: Reply, pairs: bool) -> Reply:
    elements = _elements(reply)
    if elements is None:
        return reply
    is_flat = all(_elements(element) is None for element in elements)
    elements = [_sorted(element, pairs) for element in elements]
    if isinstance(reply, Map) or (pairs and is_flat and not isinstance(reply, Set)):
        elements = [elements[at : at + 2] for at in range(0, len(elements), 2)]
    return type(reply), sorted(elements, key=repr)
