from tests.differential.family import Family, Rule
from tests.differential.terms import between

FAMILY = Family(
    flags=["", "--hll-sparse-max-bytes 200"],
    terms={"element": between(0, 10**6)},
    rules=[
        Rule("PFADD <key> [<value>...]", weight=3),
        Rule("PFADD <key> <element>...400", weight=3),
        Rule("PFCOUNT <key>", weight=2),
        "PFCOUNT <key>...",
        "PFMERGE <key>...",
        "PFDEBUG (ENCODING | DECODE) <key>",
        Rule("PFDEBUG (TODENSE | GETREG) <key>", weight=0.1),
        "GET <key>",
        "DEL <key>",
        Rule("PEXPIREAT <key> <unix-milliseconds>", weight=0.3),
    ],
)
