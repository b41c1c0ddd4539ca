from tests.differential.family import Family, Rule
from tests.differential.modes import by_value, same_shape, unordered_pairs
from tests.differential.terms import between, mostly, text

# Without -0: whether Redis keeps its sign depends on the encodings that a result passes through.
_ODD_SCORES = ["inf", "-inf", "+inf", "nan", "0.1", "1e308", "1e5000", "3e15", "", "x", 2**63]
_score = mostly(lambda random: random.randint(-8, 12) / 2, _ODD_SCORES, 0.04)
_ODD_BOUNDS = ["", "(", " 1", "1 ", "1e400", "(inf", "(-inf", "nan", "((1", "[1"]
_NAMES = [*"abcdefgh", "", "aa", *range(8, 13)]

FAMILY = Family(
    creates="ZADD <key> 1 a 2 <member>",
    flags=[
        "",
        "--zset-max-listpack-entries 6 --zset-max-listpack-value 8",
        "--zset-max-listpack-entries 0",
    ],
    terms={
        "score": _score,
        "many": lambda random: [
            word for _ in range(70) for word in (random.randint(-4, 6), random.randint(0, 400))
        ],
        "bound": mostly(
            lambda random: random.choice(["", "("]) + str(random.randint(-8, 12) / 2),
            mostly(["-inf", "+inf"], _ODD_BOUNDS, 0.3),
            0.4,
        ),
        "name": mostly(_NAMES, text(0, 12)),
        "name-bound": mostly(
            lambda random: random.choice("[(") + str(random.choice(_NAMES)),
            ["-", "+"] * 5 + ["", "a", "+a", "-a"],
            0.4,
        ),
        "limit": "LIMIT <index> <count>",
        "weight": mostly(between(1, 4), ["0.1", "inf", "x", "nan"]),
        "merge": "AGGREGATE (SUM | MIN | MAX | COUNT)",
        "input": "<key> | <key> | plain | lex",
        "inputs": "#<input>... {<merge>} | 2 <input> <input> {WEIGHTS <weight> <weight> | <merge>}",
        "end": "MIN | MAX",
    },
    rules=[
        Rule("ZADD <key> (<score> <member>)...8", weight=5),
        Rule("ZADD <key> {NX | XX | GT | LT | CH | INCR} (<score> <member>)...2", weight=4),
        Rule("ZADD <key> <many>", weight=0.4, mangle=False),
        "ZINCRBY <key> <score> <member>",
        "ZREM <key> <member>...",
        "ZCARD <key>",
        "ZSCORE <key> <member>",
        "ZMSCORE <key> <member>...",
        Rule("(ZRANK | ZREVRANK) <key> <member> [WITHSCORE]", weight=2),
        Rule("(ZRANGE | ZREVRANGE) <key> <index> <index> {WITHSCORES | REV}", weight=2),
        "ZRANGE <key> <bound> <bound> BYSCORE {REV | WITHSCORES | <limit>}",
        "ZRANGE <key> 0 1 {BYSCORE | BYLEX | REV | WITHSCORES | <limit>}",
        "(ZRANGEBYSCORE | ZREVRANGEBYSCORE) <key> <bound> <bound> {WITHSCORES | <limit>}",
        "ZRANGESTORE <key> <key> (<index> <index> | <bound> <bound> BYSCORE [<limit>]) [REV]",
        "ZCOUNT <key> <bound> <bound>",
        Rule("ZREMRANGEBYRANK <key> <index> <index>", weight=0.5),
        Rule("ZREMRANGEBYSCORE <key> <bound> <bound>", weight=0.5),
        # Ranges of names have a meaning only where all scores are equal.
        Rule("ZADD lex (0 <name>)...", mangle=False),
        "ZRANGE lex <name-bound> <name-bound> BYLEX {REV | <limit> | WITHSCORES}",
        "(ZRANGEBYLEX | ZREVRANGEBYLEX) lex <name-bound> <name-bound> [<limit>]",
        "ZRANGESTORE <key> lex <name-bound> <name-bound> BYLEX {REV | <limit>}",
        "ZLEXCOUNT lex <name-bound> <name-bound>",
        Rule("ZREMRANGEBYLEX lex <name-bound> <name-bound>", weight=0.3),
        "(ZPOPMIN | ZPOPMAX) <key> [<count>]",
        "ZMPOP (#<key>... | <integer> <key>) <end> {COUNT <count>}",
        Rule("(BZPOPMIN | BZPOPMAX) <key>... (0.001 | -1 | x)", weight=0.2),
        Rule("BZMPOP (0.001 | -1 | x) #<key>... <end> [COUNT <count>]", weight=0.2),
        Rule("SADD plain <member>...", weight=0.5),
        Rule("(ZUNION | ZINTER) <inputs> [WITHSCORES]", weight=3),
        "(ZUNIONSTORE | ZINTERSTORE) <key> <inputs>",
        "ZDIFF (#<input>... | <integer> <key>) [WITHSCORES]",
        "ZDIFFSTORE <key> #<input>...",
        "ZINTERCARD #<input>...3 [LIMIT <count>]",
        Rule("ZRANDMEMBER <key> [<count> [WITHSCORES]]", same_shape),
        Rule("ZSCAN <key> 0 COUNT 9999 [MATCH <pattern>]", by_value(unordered_pairs), mangle=False),
        Rule("OBJECT ENCODING <key>", mangle=False),
        Rule("DEL <key>", weight=0.3),
    ],
)
