from tests.differential.family import Family, Rule
from tests.differential.modes import near_milliseconds

FAMILY = Family(
    terms={"life": "{<expiry> | PERSIST | ENX}"},
    rules=[
        Rule("SET <key> <integer> [KEEPTTL]", weight=3),
        "SET <key> (<float> | <value>)",
        "(INCR | DECR) <key>",
        Rule("(INCRBY | DECRBY) <key> <integer>", weight=2),
        Rule("INCRBYFLOAT <key> <float>", weight=2),
        Rule(
            "INCREX <key> [BYINT <integer>] {LBOUND <integer> | UBOUND <integer> | SATURATE} <life>",
            weight=4,
        ),
        Rule(
            "INCREX <key> BYFLOAT <float> {LBOUND <float> | UBOUND <float> | SATURATE} [<life>]",
            weight=3,
        ),
        "INCREX <key> {BYINT <integer> | BYFLOAT <float> | UBOUND <float> | <expiry> | ENX}",
        "APPEND <key> <count>",
        "GET <key>",
        "DEL <key>",
        Rule("PEXPIRETIME <key>", near_milliseconds, weight=2),
    ],
)
