from tests.differential.family import Family, Rule
from tests.differential.terms import between, mostly

# Redis leaves the order of equal ALPHA weights open, so those weights are all different.
_NAMES = "MSET name:0 f name:1 e name:2 d name:3 c name:4 b name:5 a name:6 '' name:7 aa"
_OPTIONS = "ASC | DESC | LIMIT <index> <index> | GET <lookup> | GET <lookup>"

FAMILY = Family(
    flags=["", "--list-max-listpack-size 2 --zset-max-listpack-entries 2"],
    terms={
        "id": between(0, 7),
        "item": mostly(between(0, 7), ["1.5", "-2e1", "inf", "", " 3", "x", "nan", "01"], 0.06),
        "weights": ["w:*", "h:*->w", "h:*->", "none:*", "k*"],
        "lookup": ["#", "w:*", "name:*", "h:*->w", "h:*->none", "h:*->", "*", "w:1", "k*"],
    },
    events="KEAnoc",  # Misses follow the order in which elements are visited.
    rules=[
        Rule("DEL k1 ; RPUSH k1 <item>...12", weight=2),
        "DEL k2 ; SADD k2 <item>...8",
        "DEL k3 ; ZADD k3 (<id> <item>)...8",
        Rule("SET w:0 <item> ; SET w:3 <item> ; SET w:5 <item>"),
        Rule("HSET (h:1 | h:2 | h:4 | h:7) w <item>"),
        Rule(f"(SORT | SORT_RO) <key> {{{_OPTIONS} | BY <weights> | STORE <key>}}", weight=8),
        Rule(f"(SORT | SORT_RO) <key> ALPHA {{{_OPTIONS} | STORE k4}}", weight=3, mangle=False),
        Rule(f"DEL k4 ; {_NAMES} ; RPUSH k4 <id>...9 ; SORT k4 BY name:* ALPHA {{{_OPTIONS}}}"),
        Rule(f"DEL k4 ; RPUSH k4 <item>...9 ; SORT k4 BY nosort {{{_OPTIONS} | STORE k4}}"),
        Rule(f"DEL k4 ; ZADD k4 (<id> <item>)...9 ; SORT k4 BY nosort {{{_OPTIONS}}}"),
        Rule(f"DEL k4 ; SADD k4 <item>...9 ; SORT k4 BY nosort {{{_OPTIONS}}} STORE k1"),
    ],
)
