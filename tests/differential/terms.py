"""The terms that every family may use. A family adds its own, or overrides these.

No life is short, since the two servers do not run a command at the same instant: a deadline is
either past or at least an hour away.
"""

from collections.abc import Callable, Sequence
from random import Random

from tests.differential.grammar import Term

Draw = Callable[[Random], object]

INT64_MAX = 2**63 - 1
YEAR_2100 = 4_102_444_800

# The key that holds a value of any type, so that every command meets the wrong one.
FOREIGN_KEY = "other"

# Never a number, which could become a short life or an endless timeout.
JUNK: list[object] = ["", " ", "junk", "NX", "1x", "--1", "nan", b"\xff\xfe", "a\r\nb"]

_NOT_INTEGERS: list[object] = ["", "x", "1.5", "01", "+1", " 1", "1 ", "-0", INT64_MAX + 1]
_EDGE_INTEGERS: list[object] = [
    sign * (2**bits + step) for bits in (7, 15, 31, 32, 53) for step in (-1, 0) for sign in (1, -1)
]
_EDGE_INTEGERS += [INT64_MAX, INT64_MAX - 1, -INT64_MAX, -INT64_MAX - 1] * 3
_EDGE_FLOATS: list[object] = ["inf", "-inf", "+inf", "nan", "-0", "1e3", "1E-3", ".5", "5.", "+2"]
_EDGE_FLOATS += ["0.1", "3.0e15", "1e308", "1e5000", "0x10", "", " 1", "1 ", "1e", "x"]
_BAD_LIVES: list[object] = [0, -1, -1000, INT64_MAX, -INT64_MAX - 1, "x", "1.5", ""]
_BAD_SECONDS: list[object] = [*_BAD_LIVES, INT64_MAX // 1000 + 1, -(INT64_MAX // 1000) - 1]


def between(low: int, high: int) -> Draw:
    return lambda random: random.randint(low, high)


def text(shortest: int, longest: int, alphabet: bytes = b"abc") -> Draw:
    return lambda random: bytes(random.choices(alphabet, k=random.randint(shortest, longest)))


def mostly(
    usual: Draw | Sequence[object], rare: Draw | Sequence[object], share: float = 0.15
) -> Draw:
    """Draws from `rare` this share of the time, and otherwise from `usual`."""

    def draw(random: Random) -> object:
        source = rare if random.random() < share else usual
        return source(random) if callable(source) else random.choice(source)

    return draw


_integer = mostly(between(-10, 20), _EDGE_INTEGERS + _NOT_INTEGERS)
_float = mostly(lambda random: random.randint(-40, 40) / 4, _EDGE_FLOATS)
_string = mostly(text(0, 6), mostly(text(30, 300), text(1, 8, b"\0\r\n \xff*"), 0.5), 0.2)

TERMS: dict[str, Term] = {
    "key": mostly(["k1", "k2", "k3", "k4"], [FOREIGN_KEY] * 3 + ["", b"k\0\xff", "k" * 300], 0.1),
    "value": mostly(_string, mostly(_integer, _float), 0.4),
    "member": mostly([*"abcdefgh", *range(6)], mostly(_string, _integer, 0.5)),
    "integer": _integer,
    "float": _float,
    "index": mostly(between(-8, 8), _EDGE_INTEGERS + _NOT_INTEGERS, 0.1),
    "count": mostly(between(0, 6), [-1, -3, 100, "x", "", INT64_MAX + 1]),
    "pattern": ["*", "k*", "?", "k?", "*[1-3]", "[^k]*", "k[", "\\k1", "*a*", "k1", "", "[a-c]"],
    "db": mostly(between(0, 2), [15, 16, -1, "x", 2**31, INT64_MAX + 1], 0.1),
    # Lives are drawn from so wide a range that two are never close enough for GT or LT to waver.
    "seconds": mostly(between(3600, 10**9), _BAD_SECONDS),
    "milliseconds": mostly(between(3_600_000, 10**12), _BAD_LIVES),
    "unix-seconds": mostly(between(YEAR_2100, YEAR_2100 + 3), [1, 2**48, *_BAD_SECONDS], 0.25),
    "unix-milliseconds": mostly(
        [YEAR_2100 * 1000 + step for step in (0, 1, 499, 500, 1000)],
        [1, 2**48 - 2, 2**48 - 1, 2**48, 2**62, INT64_MAX - 1, *_BAD_LIVES],
        0.25,
    ),
    "expiry": "EX <seconds> | PX <milliseconds> | EXAT <unix-seconds> | PXAT <unix-milliseconds>",
    "junk": JUNK,
}
