from tests.differential.family import Family, Rule
from tests.differential.modes import near_milliseconds, near_seconds

FAMILY = Family(
    terms={"when": "{NX | XX | GT | LT}"},
    rules=[
        Rule("SET <key> <value> [KEEPTTL | <expiry>]", weight=4),
        "EXPIRE <key> <seconds> <when>",
        "PEXPIRE <key> <milliseconds> <when>",
        Rule("EXPIREAT <key> <unix-seconds> <when>", weight=2),
        Rule("PEXPIREAT <key> <unix-milliseconds> <when>", weight=2),
        "PERSIST <key>",
        Rule("(TTL | EXPIRETIME) <key>", near_seconds, weight=2),
        Rule("(PTTL | PEXPIRETIME) <key>", near_milliseconds, weight=2),
        # An absolute deadline comes back exactly.
        "SET k1 v ; PEXPIREAT k1 <unix-milliseconds> ; PEXPIRETIME k1 ; EXPIRETIME k1",
        # Commands that keep, clear or carry a deadline.
        "APPEND <key> x | INCR <key> | SETRANGE <key> 1 x | GETSET <key> 1",
        "RENAME <key> <key> | COPY <key> <key> REPLACE",
    ],
)
