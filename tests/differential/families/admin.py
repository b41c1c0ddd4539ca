from tests.differential.family import Family, Rule
from tests.differential.grammar import Command
from tests.differential.modes import same_shape, same_type, unordered_pairs


def _lists_every_command(command: Command) -> bool:
    """The servers have different ones."""
    return command[0].upper() == b"COMMAND" and len(command) < 3


def _sets_an_empty_value(command: Command) -> bool:
    """Redis reads an empty size as 0."""
    return command[0].upper() == b"CONFIG" and b"" in command[3::2]


FAMILY = Family(
    avoid=lambda command: _lists_every_command(command) or _sets_an_empty_value(command),
    flags=["--enable-debug-command yes --slowlog-log-slower-than -1"],
    terms={
        "name": ["worker", "", "two words", "line\nbreak"],
        "size": [0, 7, "1kb", "2M", "3gB", -1, "1.5", "1tb"],
        "sizes": ["stream-node-max-bytes", "hll-sparse-max-bytes", "ZSET-max-ziplist-value"],
        "counts": ["maxmemory-samples", "lfu-log-factor", "slowlog-max-len", "hz"],
        "fixed": ["databases", "io-threads", "dir", "nonsense"],
        "limits": ["pubsub 1gb 1gb 5", "replica 0 0 0 normal 0 0 0", "x 0 0 0", "slave x 0 0", "x"],
        "assignment": "<sizes> <size> | <counts> <integer> | <fixed> 1 | protected-mode (YES|no|x)",
        "type": ["master", "replica", "slave", "PUBSUB", "x"],
        "nobody": [999_999, 0, -1, "x"],
        "sample": "string|integer|double|bignum|null|array|set|map|verbatim|true|false|x",
    },
    rules=[
        "PING [<value>]",
        "ECHO <value>",
        "SELECT <integer>",
        # Redis leaves a wrong password unanswered when it is pipelined.
        Rule("AUTH [default] <value> | AUTH a b c", mangle=False),
        Rule("HELLO (1 | 4 | x | 3 SETNAME 'a b' | 3 AUTH x)", mangle=False),
        "CLIENT SETNAME <name>",
        "CLIENT GETNAME",
        "CLIENT SETINFO (LIB-NAME | LIB-VER | x) <name>",
        "CLIENT (NO-EVICT | NO-TOUCH) (ON | OFF | x)",
        Rule("CLIENT ID", same_type),
        Rule("CLIENT LIST [TYPE <type> | ID <nobody>...]", same_type),
        Rule("CLIENT KILL ADDR x {ID <nobody> | TYPE <type> | MAXAGE <nobody>}", mangle=False),
        Rule("CLIENT KILL (x | USER x | SKIPME x)", mangle=False),
        Rule("CLIENT UNBLOCK <nobody> [TIMEOUT | ERROR | x]"),
        Rule("CLIENT PAUSE (0 | -1 | x) (WRITE | x) ; CLIENT UNPAUSE"),
        Rule("CONFIG SET <assignment>...3", weight=6),
        "CONFIG SET client-output-buffer-limit <limits>",
        Rule("CONFIG GET (<sizes> | <counts> | client-out* | nonsense)", unordered_pairs, 6, False),
        "CONFIG (RESETSTAT | REWRITE)",
        "SLOWLOG (LEN | RESET | GET [<integer>])",
        "LATENCY (LATEST | HISTORY x | GRAPH x | RESET [x])",
        Rule("COMMAND INFO (get | blpop | lmpop | rename | x | 'config|get')...", mangle=False),
        "COMMAND LIST FILTERBY (MODULE x | ACLCAT x | PATTERN 'GETRAN*' | x x)",
        Rule("DEBUG PROTOCOL <sample>", mangle=False),
        Rule("SHUTDOWN (ABORT [NOW] | SAVE NOSAVE | x)", mangle=False),
        Rule("TIME", same_shape),
    ],
)
