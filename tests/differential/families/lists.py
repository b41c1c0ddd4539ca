from tests.differential.family import Family, Rule
from tests.differential.grammar import Command
from tests.differential.terms import INT64_MAX, between, mostly, text

# Inside a transaction a blocking command answers at once. tests/wire has those that wait.
_BLOCKING = """
    (BLPOP | BRPOP) <key>...3 <timeout> | BRPOPLPUSH <key> <key> <timeout>
    | BLMOVE <key> <key> <end> <end> <timeout> | BLMPOP <timeout> #<key>...3 <end> [COUNT <count>]
"""


def _redis_truncates_the_index(command: Command) -> bool:
    """LSET on a small list keeps only the low 32 bits of its index."""
    return command[0].upper() == b"LSET" and any(len(word) > 9 for word in command[2:3])


FAMILY = Family(
    avoid=_redis_truncates_the_index,
    creates="RPUSH <key> <member>...",
    flags=[f"--list-max-listpack-size {size}" for size in (-2, -1, 1, 5)],
    terms={
        "element": mostly([*"abc", 0, 7, -300, ""], mostly(text(0, 300), text(3000, 9000), 0.1)),
        "end": mostly(["LEFT", "RIGHT", "left"], ["UP"], 0.03),
        "timeout": mostly([0, 1, 0.5], [-1, "-0.0001", "x", "", "inf", "1e100", INT64_MAX]),
        "rank": mostly(between(-3, 3), [INT64_MAX, -INT64_MAX, -INT64_MAX - 1, "x"], 0.1),
        "far": mostly(between(-60, 60), [INT64_MAX, -INT64_MAX - 1], 0.1),
    },
    rules=[
        Rule("(LPUSH | RPUSH) <key> <element>...", weight=5),
        "(LPUSH | RPUSH) <key> <element>...60",
        "(LPUSHX | RPUSHX) <key> <element>...",
        Rule("(LPOP | RPOP) <key> [<count>]", weight=2),
        "LMPOP #<key>...3 <end> {COUNT <count>}",
        "LMPOP <integer> <key>...2 <end>",
        "RPOPLPUSH <key> <key>",
        Rule("LMOVE <key> <key> <end> <end>", weight=2),
        Rule(f"MULTI ; ({_BLOCKING}) ; EXEC", weight=3),
        "LLEN <key>",
        "LINDEX <key> (<index> | <far>)",
        Rule("LRANGE <key> (<index> | <far>) (<index> | <far>)", weight=2),
        Rule("LPOS <key> <element> {RANK <rank> | COUNT <count> | MAXLEN <count>}", weight=2),
        Rule("LSET <key> (<index> | <far>) <element>", weight=2),
        Rule("LINSERT <key> (BEFORE | AFTER) <element> <element>", weight=2),
        Rule("LREM <key> <rank> <element>", weight=2),
        "LTRIM <key> (0 | 1 | <index>) (-1 | -2 | <far>)",
        "DEL k1 ; RPUSH k1 <member>...7 ; OBJECT ENCODING k1",
        Rule("PEXPIREAT <key> <unix-milliseconds>", weight=0.3),
    ],
)
