"""The data sets of the sweep, and the loads that are run on each."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bench.sweep import commands

_FETCH = "return redis.call('GET', KEYS[1])"
_LIBRARY = """#!lua name=sweep
redis.register_function{function_name='fetch', flags={'no-writes'},
                        callback=function(keys) return redis.call('GET', keys[1]) end}"""

# Makes ARGV[1] collections of ARGV[2] members, and `other`.
_FILL_COLLECTIONS = """
local function fill(k, step)
  for i = 0, ARGV[2] - 1, step do local m = 'm' .. string.sub(ARGV[2] + i, 2) {add} end
end
for n = 0, ARGV[1] - 1 do fill('k:' .. string.sub(ARGV[1] + n, 2), 1) end
fill('other', 2)
"""
_FILL_STRINGS = """
local v = string.rep('v', ARGV[2])
for n = 0, ARGV[1] - 1 do redis.call('SET', 'k:' .. string.sub(ARGV[1] + n, 2), v) end
"""
# The keys that the lines write to. Or a short round would time the first touch of their pages.
_FILL_TARGETS = """
local v = string.rep('v', ARGV[2])
for n = 0, math.min(ARGV[1], 1000) - 1 do
  local digits = string.sub(1000 + n, 2)
  redis.call('SET', 'copy:' .. digits, v)
  redis.call('HSET', 'h:' .. digits, 'f', v)
end
"""


@dataclass(frozen=True)
class Load:
    line: str  # As `commands` has it.
    connections: int
    depth: int
    over_unix: bool = False
    note: str = ""


@dataclass(frozen=True)
class DataSet:
    name: str
    key_digits: int
    setup: list[tuple[str | int, ...]]
    words: dict[str, str]  # What stands for each name in braces.
    loads: list[Load] = field(default_factory=list)
    tls: bool = False

    def expand(self, load: Load) -> str:
        return load.line.format(k="k:" + "#" * self.key_digits, **self.words)


def data_sets() -> Iterator[DataSet]:
    for size, key_digits, depth in [(8, 5, 32), (1000, 5, 32), (16_000, 4, 4), (1_000_000, 2, 1)]:
        strings = _strings(f"{size:,} B", size, key_digits)
        strings.setup.append(("EVAL", _FILL_TARGETS, 0, 10**key_digits, size))
        strings.loads.extend(_load(line, depth) for line in _lines(commands.VALUES))
        yield strings

    keys = _strings("32 B", 32, 5)
    keys.loads.append(Load("SAVE", 1, 1))
    keys.loads.extend(_load(line) for line in _lines(commands.KEYS))
    yield keys
    yield _links()
    yield _tls()

    for kind, (add, small_work, growing_work) in commands.COLLECTIONS.items():
        for digits in (0, 2, 4, 6):
            size, key_digits = 10**digits, max(0, 5 - digits)
            fill = ("EVAL", _FILL_COLLECTIONS.format(add=add), 0, 10**key_digits, size)
            index = "1" + "?" * (digits - 1) if digits else "0"
            words = {"m": "m" + "?" * digits, "n": index, "v": "@16", "other": "other"}
            words["size"] = str(size)
            # These go first, because the others leave the collections changed.
            loads = [_load(ln) if digits < 4 else Load(ln, 1, 1) for ln in _lines(growing_work)]
            loads += [_load(line) for line in _lines(small_work)]
            yield DataSet(f"{kind} of {size:,}", key_digits, [fill], words, loads)


def _load(line: str, depth: int = 32) -> Load:
    """Commands that belong together share one connection, so that none comes between them."""
    return Load(line, 1, 4 * depth) if " ; " in line else Load(line, 8, depth)


def _strings(name: str, size: int, key_digits: int) -> DataSet:
    setup: list[tuple[str | int, ...]] = [
        ("EVAL", _FILL_STRINGS, 0, 10**key_digits, size),
        ("SCRIPT", "LOAD", _FETCH),
        ("FUNCTION", "LOAD", _LIBRARY),
    ]
    words = {"v": f"@{size}", "sha": hashlib.sha1(_FETCH.encode()).hexdigest()}
    return DataSet(name, key_digits, setup, words)


def _links() -> DataSet:
    links = _strings("links", 32, 5)
    shapes = [("TCP", 1, 1), ("TCP", 1, 64), ("TCP", 50, 1)]
    shapes += [("TCP", 50, 16), ("TCP", 5000, 1), ("TCP", 5000, 16)]
    shapes += [("Unix", 50, 1), ("Unix", 50, 16)]
    for link, connections, depth in shapes:
        note = f"{link}, {connections:,} x {depth}"
        links.loads.extend(
            Load(line, connections, depth, link == "Unix", note) for line in _lines(commands.LINKS)
        )
    for listeners in (1, 50, 500):
        note = f"{listeners} subscribed"
        links.loads.extend(Load(line, listeners, 1, note=note) for line in _lines(commands.FAN_OUT))
    return links


def _tls() -> DataSet:
    loads = [
        Load(line, 8, depth, note=f"TLS, 8 x {depth}")
        for depth in (1, 64)
        for line in _lines(commands.LINKS)
    ]
    return replace(_strings("TLS", 32, 5), loads=loads, tls=True)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
