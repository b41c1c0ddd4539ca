"""Reads all that a server holds, in a form that two servers, or two runs of one, can compare."""

from tests.harness import Client, Error, Reply, Server

_MEMBER_DEADLINES = {
    "hash": ("HPEXPIRETIME", "FIELDS"),
    "set": ("SPEXPIRETIME", "MEMBERS"),
    "zset": ("ZPEXPIRETIME", "MEMBERS"),
}
# These depend on how the entries happen to be stored.
_LAYOUT_FIELDS = {b"radix-tree-keys", b"radix-tree-nodes"}
# These move with no record in the journal: by a read with nothing to deliver, a repeated message,
# or each server's own clock.
_UNJOURNALLED = {b"seen-time", b"active-time", b"iids-duplicates", b"iids-tracked", b"pids-tracked"}
_RULE_COUNTS = {b"hits", b"misses", b"expiries", b"evictions", b"unfed"}


def contents(client: Client, unjournalled: bool = True) -> dict[object, object]:
    """The libraries, and each key's deadline and value by the names of its database and itself."""
    found: dict[object, object] = {"libraries": client("FUNCTION", "LIST", "WITHCODE")}
    ignored = _LAYOUT_FIELDS | (set() if unjournalled else _UNJOURNALLED)
    for name in client.info("keyspace"):
        client("SELECT", name.removeprefix("db"))
        for key in client("KEYS", "*"):
            found[name, key] = client("PEXPIRETIME", key), _value(client, key, ignored)
    client("SELECT", 0)
    return found


def rules(client: Client) -> list[dict[Reply, Reply]]:
    """Each rule's options, without its counts."""
    listed = [_paired(rule) for rule in client("RULE", "LIST")]
    return [{name: rule[name] for name in rule.keys() - _RULE_COUNTS} for rule in listed]


def blessed(client: Client) -> list[Reply]:
    """The blessed keys of the client's database, if they are few enough for one scan."""
    return sorted(client("BLESS", "SCAN", 0, "NO-EVICT")[1])


def replicated_contents(server: Server) -> dict[object, object]:
    with server.connect() as client:
        return contents(client, unjournalled=False)


def _value(client: Client, key: bytes, ignored: set[bytes]) -> object:
    match kind := client("TYPE", key):
        case "string":
            value = client("GET", key)
            # A HyperLogLog's header caches its count.
            return (value[:8], value[16:]) if value.startswith(b"HYLL") else value
        case "list":
            return client("LRANGE", key, 0, -1)
        case "stream":
            return _without(client("XINFO", "STREAM", key, "FULL", "COUNT", 0), ignored)
        case "set":
            members = dict.fromkeys(client("SMEMBERS", key))
        case "hash":
            members = _paired(client("HGETALL", key))
        case "zset":
            scores = _paired(client("ZRANGE", key, 0, -1, "WITHSCORES"))
            members = {name: float(score) for name, score in scores.items()}
        case _:
            return client("DUMP", key)
    command, keyword = _MEMBER_DEADLINES[kind]
    deadlines = client(command, key, keyword, len(members), *members)
    if isinstance(deadlines, Error):  # Only Ebb has them in sets and sorted sets.
        deadlines = [-1] * len(members)
    return kind, members, dict(zip(members, deadlines, strict=True))


def _paired(flat: list[Reply]) -> dict[Reply, Reply]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _without(reply: Reply, names: set[bytes]) -> Reply:
    if not isinstance(reply, list):
        return reply
    return [
        None if isinstance(before, bytes) and before in names else _without(item, names)
        for before, item in zip([None, *reply], reply, strict=False)
    ]
