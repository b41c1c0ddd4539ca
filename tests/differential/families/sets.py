from tests.differential.family import Family, Rule
from tests.differential.modes import same_shape, unordered
from tests.differential.terms import INT64_MAX, between, mostly

FAMILY = Family(
    creates="SADD <key> <member>...",
    flags=[
        "",
        "--set-max-intset-entries 4 --set-max-listpack-entries 7 --set-max-listpack-value 5",
        "--set-max-intset-entries 8 --set-max-listpack-entries 3",
        "--set-max-intset-entries 0 --set-max-listpack-entries 0",
    ],
    terms={
        "number": mostly(between(-3, 9), [300, -70_000, 2**40, INT64_MAX, -INT64_MAX - 1]),
        "any": "<member> | <number>",
    },
    rules=[
        Rule("SADD <key> (<member>...6 | <number>...6)", weight=5),
        "SREM <key> <any>...",
        "SISMEMBER <key> <any>",
        "SMISMEMBER <key> <any>...",
        "SCARD <key>",
        Rule("SMOVE <key> <key> <any>", weight=2),
        Rule("SMEMBERS <key>", unordered),
        Rule("(SINTER | SUNION | SDIFF) <key>...5", unordered, weight=3),
        Rule("(SINTERSTORE | SUNIONSTORE | SDIFFSTORE) <key> <key>...3", weight=2),
        "SINTERCARD #<key>...3 {LIMIT <count>}",
        Rule("SSCAN <key> 0 COUNT 1000 {MATCH <pattern> | NOVALUES}", unordered, mangle=False),
        Rule("SRANDMEMBER <key> [<count>]", same_shape),
        # Chance picks the members, so what is left of the set is not kept.
        Rule("SPOP k4 [<count>] ; SCARD k4 ; DEL k4", same_shape),
        Rule("SPOP <key> (0 | 1000 | -1 | x)", unordered, mangle=False),
        "DEL k3 ; SADD k3 <number>...6 ; SADD k3 <any>...3 ; OBJECT ENCODING k3",
        "DEL k3 ; SADD k3 <member>...6 ; SADD k3 <any>...3 ; OBJECT ENCODING k3",
        "DEL <key>",
    ],
)
