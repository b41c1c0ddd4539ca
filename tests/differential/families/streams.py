"""Streams. Every id is given, and every idle time is none or an age, so that clocks play no part."""

from tests.differential.family import Family, Rule
from tests.differential.terms import between, mostly
from tests.harness import Aggregate, Reply

_MAX = 2**64 - 1
_ODD_IDS = ["0", "0-0", "0-1", "-", "+", "$", "", "x", "1-", "-1", "1-2-3", "(", f"{_MAX + 1}"]
_ODD_IDS += [f"{_MAX}-{_MAX}", f"3-{_MAX}", "007-01"]
_TIMES = {b"idle", b"inactive", b"radix-tree-keys", b"radix-tree-nodes"}


def _without_times(reply: Reply) -> Reply:
    """Blanks what depends on the clock or on Redis's radix tree."""
    if isinstance(reply, int) and 10**12 < reply < 10**13:
        return "about now"
    items = reply.items if isinstance(reply, Aggregate) else reply
    if not isinstance(items, list):
        return reply
    # A pending entry in XPENDING or XINFO, or a claimed one in XREADGROUP, ends with time, count.
    timed = len(items) in (3, 4) and all(isinstance(item, int) for item in items[-2:])
    blanked = [
        None if isinstance(name, bytes) and name in _TIMES else _without_times(item)
        for name, item in zip([None, *items], items, strict=False)
    ]
    if timed and 0 <= items[-2] < 10_000:
        blanked[-2] = 0
    return blanked


def _timeless(ours: Reply, theirs: Reply) -> bool:
    return type(ours) is type(theirs) and _without_times(ours) == _without_times(theirs)


FAMILY = Family(
    creates="XADD <key> 1-1 f v",
    flags=["--stream-node-max-entries 3", "--stream-node-max-bytes 0"],
    terms={
        "key": mostly(["k1", "k1", "k1", "k2"], ["k3", "other"], 0.06),
        "group": mostly(["g", "g", "h"], ["", "nobody"], 0.04),
        "consumer": ["alice", "bob", "carol", ""],
        "id": mostly(
            lambda random: f"{random.randint(1, 2)}-{random.randint(0, 12)}", _ODD_IDS, 0.06
        ),
        "bound": mostly(["-", "+", "1", "2", "(1", "(2", "(1-4", "1-7", "2-2"], _ODD_IDS, 0.1),
        "fields": "a <value> | a 1 b <value> | (<member> <value>)...2",
        "references": "KEEPREF | DELREF",
        "length": mostly(between(0, 20), [-1, "x"], 0.05),
        "trim": "(MAXLEN [= | ~] <length> | MINID [= | ~] <id>) [LIMIT <count>]",
        "age": mostly([0, 0, 10**9], [-1, "x"], 0.05),
        "ids": "IDS #<id>...",
    },
    events="KEAnoc",  # Redis counts some writes of a missing stream as misses.
    rules=[
        Rule("XADD <key> (1-* | 1-* | 1-* | 1-* | 1-* | 2-*) <fields>", weight=2),
        Rule("XADD <key> 1-* <fields> ; XADD k1 1-* a 1 ; XADD k1 1-* a 2", weight=4),
        Rule(
            "XADD <key> {NOMKSTREAM | <references> | <trim>} (1-* | 2-* | <id>) <fields>", weight=2
        ),
        "XTRIM <key> <trim> {<references>}",
        # Within a block, Redis gives up at the first one that could not go whole.
        "XTRIM <key> (MAXLEN 0 | MINID <id>) ACKED",
        "XLEN <key>",
        Rule("(XRANGE | XREVRANGE) <key> <bound> <bound> [COUNT <count>]", weight=2),
        "XDEL <key> <id>...2",
        "XDELEX <key> {<references> | ACKED} <ids> [ACKED]",
        Rule("XSETID <key> <id> [MAXDELETEDID <id>]", weight=0.5),
        # Redis lets a group read more than was added, so the counters are never set up for that.
        Rule("XADD k4 1-* a 1 ; XSETID k4 <id> ENTRIESADDED <length> ; XINFO STREAM k4", _timeless),
        "XGROUP SETID <key> <group> $ ENTRIESREAD <count>",
        "XREAD [COUNT <count>] STREAMS (<key> (<id> | $ | + | >) | <key> <key> <id> (<id> | +))",
        Rule(
            "XGROUP CREATE <key> <group> (0 | 0 | $ | <id>) {MKSTREAM | ENTRIESREAD 0}",
            weight=3,
        ),
        "XGROUP SETID <key> <group> (0 | $ | <id>) [ENTRIESREAD (0 | -1)]",
        Rule("XGROUP DESTROY <key> <group>", weight=0.2),
        "XGROUP (CREATECONSUMER | DELCONSUMER) <key> <group> <consumer>",
        Rule(
            "XREADGROUP GROUP <group> <consumer> {COUNT <count> | NOACK | CLAIM 1000000000} "
            "STREAMS (<key> > | <key> > | <key> (0 | <id>) | <key> <key> > (> | 0))",
            _timeless,
            weight=6,
        ),
        "XACK <key> <group> <id>...",
        "XACKDEL <key> <group> {<references> | ACKED} <ids>",
        Rule(
            "XNACK <key> <group> (SILENT | FAIL | FATAL) <ids> {FORCE | RETRYCOUNT <count>}",
            weight=2,
        ),
        "XPENDING <key> <group>",
        Rule("XPENDING <key> <group> [IDLE <age>] <bound> <bound> <count> [<consumer>]", _timeless),
        Rule(
            "XCLAIM <key> <group> <consumer> <age> <id>... "
            "{IDLE 2000000000000 | TIME 5 | RETRYCOUNT <count> | FORCE | JUSTID | LASTID <id>}",
            weight=2,
        ),
        "XAUTOCLAIM <key> <group> <consumer> <age> <bound> {COUNT <count> | JUSTID}",
        Rule("XINFO STREAM <key> [FULL [COUNT <count>]]", _timeless, weight=3),
        Rule("XINFO GROUPS <key>", weight=2),
        Rule("XINFO CONSUMERS <key> <group>", _timeless),
        Rule("XCFGSET <key> {IDMP-DURATION <length> | IDMP-MAXSIZE <length>}", weight=0.5),
        Rule("COPY <key> <key> REPLACE | DEL <key>", weight=0.3),
    ],
)
