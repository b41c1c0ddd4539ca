from tests.differential.family import Family, Rule
from tests.differential.grammar import Command
from tests.differential.modes import (
    near_milliseconds,
    near_seconds,
    same_shape,
    unordered,
    unordered_pairs,
)
from tests.differential.terms import YEAR_2100, mostly

_LATEST = 2**46 - 1


def _redis_would_cut_its_error(command: Command) -> bool:
    """Redis quotes an unknown argument only as far as a NUL, and less a final line break."""
    is_cut = (b"\0" in word or word.endswith((b"\r", b"\n")) for word in command[2:])
    return b"FIELDS" in map(bytes.upper, command) and any(is_cut)


def _has_conditions_that_only_valkey_joins(command: Command) -> bool:
    words = {word.upper() for word in command}
    return words & {b"NX", b"XX", b"GT", b"LT"} in ({b"XX", b"GT"}, {b"XX", b"LT"})


FAMILY = Family(
    avoid=lambda command: (
        _redis_would_cut_its_error(command) or _has_conditions_that_only_valkey_joins(command)
    ),
    creates="HSET <key> (<member> <value>)...",
    flags=[
        "",
        "--hash-max-listpack-entries 5 --hash-max-listpack-value 6",
        "--hash-max-listpack-entries 0",
    ],
    terms={
        "fields": "FIELDS #<member>...",
        "when": "{NX | XX | GT | LT}",
        "unix-milliseconds": mostly(
            [YEAR_2100 * 1000 + step for step in (0, 1, 499, 500, 1000)],
            [0, 1, -1, _LATEST, _LATEST + 1, "x"],
            0.25,
        ),
    },
    rules=[
        Rule("(HSET | HMSET) <key> (<member> <value>)...7", weight=4),
        "HSETNX <key> <member> <value>",
        "(HGET | HEXISTS | HSTRLEN) <key> <member>",
        "HMGET <key> <member>...",
        "HLEN <key>",
        "HDEL <key> <member>...",
        "HGETDEL <key> <fields>",
        "HINCRBY <key> <member> <integer>",
        "HINCRBYFLOAT <key> <member> <float>",
        Rule("HGETALL <key>", unordered_pairs),
        Rule("(HKEYS | HVALS) <key>", unordered),
        Rule("HSCAN <key> 0 COUNT 1000 {MATCH <pattern> | NOVALUES}", unordered, mangle=False),
        Rule("HRANDFIELD <key> [<count> [WITHVALUES]]", same_shape),
        "HEXPIRE <key> <seconds> <when> <fields>",
        "HPEXPIRE <key> <milliseconds> <fields> <when>",
        "HEXPIREAT <key> <unix-seconds> <when> <fields>",
        "HPEXPIREAT <key> <unix-milliseconds> <when> <fields> [<fields>]",
        "HPERSIST <key> <fields>",
        Rule("(HTTL | HEXPIRETIME) <key> <fields>", near_seconds),
        Rule("(HPTTL | HPEXPIRETIME) <key> <fields>", near_milliseconds, weight=2),
        Rule("HGETEX <key> {<expiry> | PERSIST} <fields> [PERSIST]", weight=2),
        Rule(
            "HSETEX <key> {FNX | FXX | KEEPTTL | <expiry>} FIELDS #(<member> <value>)...", weight=3
        ),
        "DEL <key> ; HSET k1 (<member> <value>)...8 ; DEL k2 ; COPY k1 k2 ; HLEN k2",
        "DEL k3 ; HSET k3 (<member> <value>)...8 ; OBJECT ENCODING k3",
        "DEL k3 ; HSETEX k3 EX 9000 FIELDS #(<member> <value>)...8 ; OBJECT ENCODING k3",
    ],
)
