from itertools import pairwise

from tests.differential.family import Family, Rule
from tests.differential.grammar import Command
from tests.differential.modes import near_milliseconds
from tests.differential.terms import INT64_MAX, YEAR_2100, between, mostly, text

# What DIGEST gives for "a" and "b", then one in capitals and some malformed ones.
_DIGESTS = ["e6c632b61e964e1f", "575a0b1c44d8843f"] * 3 + ["E6C632B61E964E1F", "e6c6", "z" * 16, ""]


def _redis_replies_twice(command: Command) -> bool:
    """SET with GET and a malformed digest gets the old value from Redis, and then an error."""
    words = [word.upper() for word in command]
    return b"GET" in words[3:] and any(
        option in (b"IFDEQ", b"IFDNE") and len(digest) != 16 for option, digest in pairwise(words)
    )


def _redis_stores_dead_keys(command: Command) -> bool:
    """MSETEX with a deadline that has passed stores nothing in Ebb."""
    words = [word.upper() for word in command]
    first_future = {b"EXAT": YEAR_2100, b"PXAT": YEAR_2100 * 1000}
    return words[0] == b"MSETEX" and any(
        time.isdigit() and 0 < int(time) < first_future.get(option, 0)
        for option, time in pairwise(words)
    )


FAMILY = Family(
    avoid=lambda command: _redis_replies_twice(command) or _redis_stores_dead_keys(command),
    creates="SET <key> <value>",
    terms={
        "known": ["a", "b", ""],
        "digest": _DIGESTS,
        "condition": "IFEQ <known> | IFNE <known> | IFDEQ <digest> | IFDNE <digest>",
        "offset": mostly(between(0, 40), [-1, 5000, 2**29, INT64_MAX, "x"]),
        "sequence": text(0, 24),
    },
    rules=[
        Rule("SET <key> (<value> | <known>)", weight=2),
        Rule("SET <key> <known> {NX | XX | GET | KEEPTTL | <expiry> | <condition>}", weight=5),
        "SETNX <key> <value>",
        "SETEX <key> <seconds> <value>",
        "PSETEX <key> <milliseconds> <value>",
        Rule("GET <key>", weight=2),
        "GETSET <key> <value>",
        Rule("GETEX <key> {<expiry> | PERSIST}", weight=2),
        "GETDEL <key>",
        "MGET <key>...",
        "MSET (<key> <value>)...",
        "MSETNX (<key> <value>)...2",
        Rule("MSETEX #(<key> <value>)...3 {NX | XX | KEEPTTL | <expiry>}", weight=2),
        "MSETEX <integer> (<key> <known>)...2",
        "APPEND <key> <value>",
        "STRLEN <key>",
        Rule("(GETRANGE | SUBSTR) <key> <index> <index>", weight=2),
        "SETRANGE <key> <offset> <value>",
        Rule("DELEX <key> {<condition>}", weight=2),
        "DIGEST <key>",
        "MSET k1 <sequence> k2 <sequence> ; LCS k1 k2 [IDX [MINMATCHLEN <count>] [WITHMATCHLEN]]",
        "LCS <key> <key> {LEN | IDX | MINMATCHLEN <integer> | WITHMATCHLEN}",
        "DEL <key>",
        Rule("PEXPIRETIME <key>", near_milliseconds, weight=2),
    ],
)
