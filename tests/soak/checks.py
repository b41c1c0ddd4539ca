"""Compares servers with the model, with each other, and with how they began."""

from collections import Counter
from typing import Any

from tests.contents import replicated_contents
from tests.harness import Client, Server, wait_until
from tests.soak.commands import FILTER
from tests.soak.failure import Failure, expect, expect_soon
from tests.soak.model import FEED, SHORT_FEED, SHORT_FEED_LENGTH, Fields, Item, Key, Model, stated
from tests.soak.pair import Pair

Contents = dict[Any, Any]


def key_counts(client: Client) -> dict[int, int]:
    """By database. They include keys that are due and not yet removed."""
    lines = client.info("keyspace").items()
    return {int(name[2:]): int(text.split(",")[0].removeprefix("keys=")) for name, text in lines}


def keys_in(client: Client) -> set[Key]:
    """It also removes the members that are due."""
    return {
        (db, name)
        for db in key_counts(client)
        for name in client.pipeline([("SELECT", db), ("KEYS", "*")])[1]
    }


def settled_contents(pair: Pair) -> Contents:
    """What the primary holds once all that is due has gone. The replica must hold the same."""
    client = pair.client
    wait_until(lambda: len(keys_in(client)) == sum(key_counts(client).values()))
    client("CLIENT", "PAUSE", 600_000, "WRITE")  # So that reading renews nothing.
    pair.catch_up()
    found = replicated_contents(pair.primary)
    expect("the replica's data", replicated_contents(pair.replica), found)
    with pair.replica.connect() as reader:
        expect("the replica's key counts", key_counts(reader), key_counts(client))
    client("CLIENT", "UNPAUSE")
    return found


def check_contents(whose: str, found: Contents, model: Model) -> None:
    wanted = {(f"db{db}", name): _as_read(item) for (db, name), item in model.items.items()}
    actual = {}
    for place, held in found.items():
        if place == "libraries" or place[1] in (FEED, SHORT_FEED):
            continue
        deadline, value = held
        if place[1].endswith(b":stream"):
            value = value[value.index(b"entries") + 1]
        actual[place] = deadline, None if place[1].endswith(b":filter") else value
    expect(whose, actual, wanted)


def _as_read(item: Item) -> tuple[int, object]:
    value: Any = None if item.kind == FILTER else item.value
    if item.kind == "zset":
        value = {member: float(score) for member, score in value.items()}
    if isinstance(value, dict):
        value = item.kind, value, {name: item.member_deadlines.get(name, -1) for name in value}
    return stated(item.deadline), value


def check_deaths(client: Client, model: Model) -> None:
    """With no key read, all that is due must go, and be fed exactly once. It takes the entries."""
    counts = Counter(db for db, _ in [*model.items, *model.feeds])
    expect_soon("the key counts", lambda: key_counts(client), counts)
    for (db, name), due in model.feeds.items():
        client("SELECT", db)
        if name == FEED:
            expect(f"the feed of database {db}", _consume(client, due.total()), due)
            due.clear()
        else:
            length = min(due.total(), SHORT_FEED_LENGTH)
            expect_soon("the short feed's length", lambda: client("XLEN", SHORT_FEED), length)


def _consume(client: Client, awaited: int) -> Counter[Fields]:
    taken: Counter[Fields] = Counter()
    while True:
        wait = ["BLOCK", "20000"] if taken.total() < awaited else []
        reply = client("XREADGROUP", "GROUP", "soak", "reader", *wait, "STREAMS", FEED, ">")
        if not isinstance(reply, list):
            client("XTRIM", FEED, "MAXLEN", 5)
            return taken
        ids, entries = zip(*reply[0][1], strict=True)
        expect("XACK", client("XACK", FEED, "soak", *ids), len(ids))
        for words in entries:
            pairs = zip(words[::2], words[1::2], strict=True)
            taken[frozenset((name, b"" if name == b"dump" else text) for name, text in pairs)] += 1


class MemoryWatch:
    """An empty server must take what it took when it was new."""

    # What allocators keep for reuse, and the replication backlog.
    _MOST_RESIDENT_GROWTH = 32 << 20

    def __init__(self, server: Server, sanitized: bool) -> None:
        self._sanitized = sanitized
        with server.connect() as client:
            self._used = self._used_by(client)
        self.first_resident = self.most_resident = server.rss()

    def check(self, server: Server) -> None:
        with server.connect() as client:
            expect_soon("used_memory after a flush", lambda: self._used_by(client), self._used)
        self.most_resident = max(self.most_resident, server.rss())
        growth = self.most_resident - self.first_resident
        if growth > self._MOST_RESIDENT_GROWTH and not self._sanitized:
            raise Failure(f"resident memory after a flush has grown by {growth} bytes")

    @staticmethod
    def _used_by(client: Client) -> int:
        for db in range(16):  # A database takes memory once it is used.
            client.pipeline([("SELECT", db), ("DBSIZE",)])
        return int(client.info("memory")["used_memory"])
