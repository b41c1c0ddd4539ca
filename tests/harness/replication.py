"""Joins servers as primary and replica, and compares what they hold."""

from typing import Any

from tests.harness.client import Client
from tests.harness.server import Server, wait_until

NO_SYNC_DELAY = ("--repl-diskless-sync-delay", 0)

_READERS: dict[Any, tuple[Any, ...]] = {
    "string": ("GET",),
    "list": ("LRANGE", 0, -1),
    "set": ("SMEMBERS",),
    "zset": ("ZRANGE", 0, -1, "WITHSCORES"),
    "hash": ("HGETALL",),
    "stream": ("XRANGE", "-", "+"),
}


def follow(replica: Server, primary: Server) -> None:
    """Returns once the replica is in sync."""
    with replica.connect() as client:
        client("REPLICAOF", "127.0.0.1", primary.port)
    catch_up(replica, primary)


def catch_up(replica: Server, primary: Server) -> None:
    """Returns once the replica has all that the primary had at the call."""
    with primary.connect() as source, replica.connect() as copy:
        wait_until(lambda: copy.info("replication").get("master_link_status") == "up")
        target = int(source.info("replication")["master_repl_offset"])

        def is_there() -> bool:
            ours, theirs = copy.info("replication"), source.info("replication")
            same_stream = ours["master_replid"] == theirs["master_replid"]
            return same_stream and int(ours["master_repl_offset"]) >= target

        wait_until(is_there)


def contents(server: Server, member_deadlines: bool = True) -> dict[tuple[int, bytes], object]:
    """Every key's value and deadlines. Only Ebb has deadlines in sets and sorted sets."""
    found: dict[tuple[int, bytes], object] = {}
    with server.connect() as client:
        for db in (int(name.removeprefix("db")) for name in client.info("keyspace")):
            keys: Any = client.pipeline([("SELECT", db), ("KEYS", "*")])[1]
            found |= {(db, key): _read(client, key, member_deadlines) for key in keys}
    return found


def _read(client: Client, key: bytes, member_deadlines: bool) -> object:
    kind = client("TYPE", key)
    name, *options = _READERS.get(kind, ("DUMP",))
    value: Any = client(name, key, *options)
    deadlines = None
    if kind in ("hash", "zset"):
        value = dict(zip(value[::2], value[1::2], strict=True))
    elif kind == "set":
        value = sorted(value)
    if kind == "hash" or (kind in ("set", "zset") and member_deadlines):
        ask = f"{str(kind)[0]}PEXPIRETIME", key, "FIELDS" if kind == "hash" else "MEMBERS"
        deadlines = client(*ask, len(value), *sorted(value))
    return kind, value, client("PEXPIRETIME", key), deadlines
