from tests.differential.family import Family, Rule
from tests.differential.grammar import Command
from tests.differential.terms import between, mostly, text

_TYPES = [f"{sign}{width}" for sign in "iu" for width in (1, 2, 5, 8, 16, 31, 32, 63)] + ["i64"] * 3
_BAD_OFFSETS = [-1, 2**32, 2**63 - 1, "x", "", "#", "#-1", "#4294967296"]


def _redis_saturates_the_wrong_way(command: Command) -> bool:
    """BITFIELD SET of a number near -2^63 overflows Redis's check, and stores the maximum."""
    words = [word.upper() for word in command]
    return b"SAT" in words and any(word.startswith(b"-922") for word in words)


FAMILY = Family(
    avoid=_redis_saturates_the_wrong_way,
    terms={
        "bit": mostly([0, 1], [2, -1, "x"], 0.05),
        "bits": mostly(
            text(0, 6, b"\0\0\xff\xff\x10\xf7a"), text(200, 5000, b"\0" * 50 + b"\1\xff")
        ),
        "offset": mostly(between(0, 90), [*_BAD_OFFSETS, 33_000, 40_000], 0.08),
        "place": mostly(between(0, 90), ["#0", "#1", "#3"] * 6 + _BAD_OFFSETS, 0.2),
        "type": mostly(_TYPES, ["u64", "i65", "i0", "u", "x8", "I8", "U8", ""], 0.03),
        "step": "GET <type> <place> | (SET | INCRBY) <type> <place> <integer>",
        "bound": mostly(between(-50, 50), between(-6000, 6000)),
        "range": "(<index> | <bound>) (<index> | <bound>) [BYTE | BIT]",
    },
    # Without "$": Redis does not announce a BITFIELD that only lengthens its string.
    events="KEgnocm",
    rules=[
        "SET <key> (<bits> | <integer>)",
        Rule("SETBIT <key> <offset> <bit>", weight=2),
        "GETBIT <key> <offset>",
        Rule("BITCOUNT <key> [<range>]", weight=3),
        Rule("BITPOS <key> <bit> [<index> | <range>]", weight=3),
        Rule("BITOP (AND | OR | XOR | DIFF | DIFF1 | ANDOR | ONE) <key> <key>...", weight=3),
        "BITOP NOT <key> <key>...2",
        Rule("BITFIELD <key> [(<step> | OVERFLOW (WRAP | SAT))...5]", weight=5),
        # Redis tells nobody when it lengthens a string for a step that then fails.
        Rule("SETBIT k1 400 0 ; BITFIELD k1 OVERFLOW FAIL <step>...", weight=2),
        "BITFIELD_RO <key> {GET <type> <place> | OVERFLOW SAT | SET u8 0 1}",
        "DEL <key>",
        Rule("PEXPIREAT <key> <unix-milliseconds>", weight=0.3),
    ],
)
