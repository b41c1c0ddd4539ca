from tests.differential.family import Family, Rule

_QUEUED = """
    SET <key> <value> | GET <key> | INCR <key> | DEL <key>... | RPUSH <key> <value> | LPOP <key>
    | BLPOP <key> 0 | SELECT <db> | RENAME <key> <key> | PUBLISH <key> <value> | UNWATCH | PING
"""
_MISPLACED = "MULTI | WATCH <key> | GET | NOSUCH | EXEC x | DISCARD x | DISCARD"

FAMILY = Family(
    terms={"queued": _QUEUED, "misplaced": _MISPLACED},
    rules=[
        Rule("MULTI ; <queued> ; <queued> ; <queued> ; EXEC", weight=3),
        "MULTI ; <queued> ; <misplaced> ; INCR <key> ; EXEC",
        "MULTI ; <queued> ; DISCARD",
        "MULTI ; EXEC",
        Rule("WATCH <key>...", weight=3),
        Rule("(UNWATCH | EXEC | DISCARD)", weight=0.5),
        Rule("SET <key> <value> [NX]", weight=2),
        "(DEL | PERSIST | GET) <key>",
        "EXPIRE <key> <seconds>",
        Rule("(FLUSHDB | FLUSHALL | SWAPDB 0 1 | SWAPDB 1 2 | MOVE <key> <db>)", weight=0.7),
    ],
)
