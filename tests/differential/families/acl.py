"""Users are no keys, so each rule that makes one starts by deleting it."""

from tests.differential.family import Family, Rule
from tests.differential.modes import same_shape, unordered
from tests.differential.terms import mostly
from tests.harness import Map, Reply

_HASH_OF_PW = "30c952fab122c3f9759f02a6d95c3758b246b4fee239957b2d4fee46e26170c4"
_FAULTY = [
    *["x", "%~k", "%RX~k", "%", "~a b", "&a b", "+x", "+@x", "-select|0", "+config|x", "+get|"],
    *["+config|get|x", "+get|a|b", "#abc", f"#{_HASH_OF_PW.upper()}", "(", "(on)", "((+get))"],
]
_COMMANDS = [
    *["get", "SET", "del", "mget", "sort", "copy", "publish", "eval", "object", "object|encoding"],
    *["@all", "@read", "@WRITE", "@string", "@keyspace", "@fast", "@slow", "@pubsub", "@dangerous"],
]
_REQUEST = """
    GET <key> | SET <key> 1 [GET] | (DEL | MGET | EXISTS) <key>... | COPY <key> <key> | STRLEN <key>
    | OBJECT (ENCODING | REFCOUNT) k9 | SORT k9 [BY (k* | x)] [GET ('#' | k*)] [STORE <key>]
    | SELECT 0 | SELECT 99 | (PUBLISH | SPUBLISH) <channel> x | INCR <key>
"""
_UNSTEADY = {b"age-seconds", b"client-info", b"entry-id", b"timestamp-created"}
_UNSTEADY |= {b"timestamp-last-updated"}


def _same_incidents(ours: Reply, theirs: Reply) -> bool:
    """Entries of ACL LOG may differ in their times and clients."""

    def steady(reply: Reply) -> Reply:
        if not isinstance(reply, list | Map):
            return reply
        items = reply.items if isinstance(reply, Map) else reply
        return [
            type(item) if isinstance(name, bytes) and name in _UNSTEADY else steady(item)
            for name, item in zip([None, *items], items, strict=False)
        ]

    return bool(steady(ours) == steady(theirs))


FAMILY = Family(
    flags=["", "--acl-pubsub-default allchannels"],
    terms={
        "key": ["k1", "k2", "a", "ab", "k*"],
        "channel": ["c1", "c2", "c*", "d"],
        "commands": [sign + name for sign in "++-" for name in _COMMANDS]
        + ["+select|0", "+GET|K1", "allcommands", "nocommands"],
        "keys": ["~k*", "~a", "%R~k?", "%W~k[12]", "%rw~a*", "%W~a", "%R~*", "~k\\*", "~*", "%R"],
        "channels": ["&c*", "&c1", "&d", "&*", "allchannels", "resetchannels"],
        "permission": "<commands> | <commands> | <keys> | <channels> | allkeys | resetkeys",
        "attribute": mostly(
            [
                *["on", "OFF", "nopass", "resetpass", ">pw", "<pw", ">", f"#{_HASH_OF_PW}", ""],
                *[f"!{_HASH_OF_PW}", "reset", "clearselectors", "skip-sanitize-payload"],
                *["sanitize-payload", "(+get ~k1)", "()"],
            ],
            _FAULTY,
            0.3,
        ),
        "selector": "'(' <commands> <keys> [<commands>] [<channels>] ')'",
        "grants": "<commands>...3 [<keys>] [<permission>] [<channels>] [<selector>] [<selector>]",
        "request": _REQUEST,
        "listen": "(SUBSCRIBE | PSUBSCRIBE | SSUBSCRIBE | UNSUBSCRIBE) <channel>...2",
        "script": ["return redis.pcall(unpack(ARGV))", "return redis.acl_check_cmd(unpack(ARGV))"],
    },
    rules=[
        "ACL DELUSER u ; ACL SETUSER u (<attribute> | <permission> | <selector>)...5 ; "
        "ACL SETUSER u (<attribute> | <permission>)...3 ; ACL GETUSER u ; ACL LIST ; ACL USERS",
        Rule(
            "ACL DELUSER u ; ACL SETUSER u <grants> ; ACL DRYRUN u <request> ; "
            "ACL DRYRUN u <request> ; ACL DRYRUN u <request> ; ACL DRYRUN u <listen>",
            weight=2,
        ),
        # Redis leaves a wrong password unanswered when it is pipelined, so none is.
        Rule(
            "ACL DELUSER u ; ACL LOG RESET ; ACL SETUSER u <grants> ; "
            "ACL SETUSER u on >pw +multi +exec +eval ; AUTH u pw ; <request> ; <request> ; EVAL <script> 0 <request> ; "
            "MULTI ; <request> ; <request> ; EXEC ; ACL WHOAMI ; AUTH default x ; ACL LOG",
            _same_incidents,
            weight=2,
        ),
        # Redis does not check the keys of a queued command again.
        "ACL DELUSER u ; ACL SETUSER u on >pw +@all ~* &* ; AUTH u pw ; MULTI ; "
        "ACL SETUSER u [resetchannels] <commands>...3 +exec ; <request> ; EXEC ; AUTH default x",
        Rule("ACL (DELUSER (default | x)... | GETUSER x | DRYRUN x GET k | DRYRUN default x)"),
        Rule("ACL (LOAD | SAVE | WHOAMI | LOG x | CAT x | SETUSER 'a b')", mangle=False),
        Rule("ACL GENPASS [<integer>]", same_shape),
        Rule("ACL CAT (transaction | GEO | bitmap | pubsub)", unordered, 0.2, mangle=False),
    ],
    rules_per_round=40,
)
