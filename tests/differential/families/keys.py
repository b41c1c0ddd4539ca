from tests.differential.family import Family, Rule
from tests.differential.modes import near_milliseconds, same_type, unordered

FAMILY = Family(
    terms={"type": ["string", "STRING", "hash", "list", "set", "zset", "stream", "junk"]},
    rules=[
        Rule("SET <key> <value> [PX <milliseconds> | PXAT <unix-milliseconds>]", weight=6),
        "GET <key>",
        "(DEL | UNLINK) <key>...",
        "(EXISTS | TOUCH) <key>...",
        "TYPE <key>",
        Rule("(RENAME | RENAMENX) <key> <key>", weight=2),
        Rule("COPY <key> <key> {DB <db> | REPLACE}", weight=2),
        "MOVE <key> <db>",
        "SELECT <db>",
        "SWAPDB <db> <db>",
        "DBSIZE",
        Rule("KEYS <pattern>", unordered),
        Rule("SCAN 0 COUNT 1000 {MATCH <pattern> | TYPE <type>}", unordered),
        Rule("SCAN (<junk> | 0 COUNT (0 | -1 | x))", same_type),
        Rule("RANDOMKEY", same_type),
        Rule("(FLUSHDB | FLUSHALL) {SYNC | ASYNC}", weight=0.2),
        Rule("PEXPIRETIME <key>", near_milliseconds),
    ],
)
