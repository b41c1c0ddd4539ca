"""One connection's view. Each rule undoes what it sets up, and each command gets one reply."""

from tests.differential.family import Family, Rule
from tests.differential.modes import unordered

_LISTENING = """
    PUBSUB (CHANNELS | SHARDCHANNELS) [<pattern>] | PUBSUB (NUMSUB | SHARDNUMSUB) [<channel>...]
    | PUBSUB NUMPAT | PING [<value>] | GET <key> | (UNSUBSCRIBE | SUNSUBSCRIBE) <channel>
    | PUNSUBSCRIBE <pattern>
"""
_TRACKING = """
    CLIENT TRACKING (ON | ON | ON | OFF | x) [<option>] [<option>] [<option>]
    | CLIENT CACHING (YES | NO | x) | CLIENT (GETREDIR | TRACKINGINFO) | PING
"""

FAMILY = Family(
    terms={
        "channel": ["k1", "k2", "a", b"k\0\xff"],
        "listening": _LISTENING,
        "tracking": _TRACKING,
        "option": "BCAST | BCAST PREFIX (a | ab | b) | OPTIN | OPTOUT | NOLOOP | REDIRECT (0 | x)",
    },
    rules=[
        Rule(
            "SUBSCRIBE <channel> ; PSUBSCRIBE <pattern> ; SSUBSCRIBE <channel> ; <listening> ; "
            "<listening> ; UNSUBSCRIBE ; PUNSUBSCRIBE ; <listening> ; SUNSUBSCRIBE",
            unordered,
        ),
        Rule("<listening>", mangle=False),
        "(PUBLISH | SPUBLISH) <channel> <value>",
        "CLIENT TRACKING ON [<option>] ; <tracking> ; <tracking> ; <tracking> ; "
        "CLIENT TRACKINGINFO ; CLIENT TRACKING OFF",
    ],
    events="",  # They would reach the connection's own patterns.
    rules_per_round=60,
)
