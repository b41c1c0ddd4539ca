"""What the keys should be: their lives and deaths under rules, in dictionaries."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

NEVER = 2**63
DATABASES = (0, 1)
FEED, SHORT_FEED, SHORT_FEED_LENGTH = b"dead", b"lately", 20

Key = tuple[int, bytes]
Fields = frozenset[tuple[bytes, bytes]]


@dataclass(frozen=True)
class Rule:
    options: str = ""
    ttl: int = 0
    max_ttl: int = NEVER
    sliding: bool = False
    protect: bool = False
    feed: bytes | None = None


RULES = {
    b"bounded": Rule("ttl 5s maxttl 20s feed dead", ttl=5000, max_ttl=20_000, feed=FEED),
    b"sliding": Rule("ttl 10s sliding feed dead", ttl=10_000, sliding=True, feed=FEED),
    b"fed": Rule("feed dead", feed=FEED),
    b"capped": Rule(f"feed lately maxlen {SHORT_FEED_LENGTH}", feed=SHORT_FEED),
    b"protected": Rule("protect", protect=True),
    b"plain": Rule(),
}


def rule_of(key: Key) -> Rule:
    return RULES[key[1].partition(b":")[0]]


def stated(deadline: int) -> int:
    return -1 if deadline == NEVER else deadline


@dataclass
class Item:
    kind: str  # As TYPE names it.
    value: Any  # Bytes, a list, or a dictionary by member.
    deadline: int = NEVER
    member_deadlines: dict[bytes, int] = field(default_factory=dict)
    token: int | None = None

    @property
    def is_lock(self) -> bool:
        return self.token is not None


class Model:
    def __init__(self, now: int, last_token: int) -> None:
        self.now = now
        self.last_token = last_token
        self.items: dict[Key, Item] = {}
        self.leases: dict[Key, int] = {}  # Their deadlines.
        # By stream: the entries that no consumer has taken yet.
        self.feeds: dict[Key, Counter[Fields]] = {
            (db, name): Counter() for db in DATABASES for name in (FEED, SHORT_FEED)
        }

    def read(self, key: Key) -> Item | None:
        if item := self.items.get(key):
            self._slide(key, item)
        return item

    def write(self, key: Key, item: Item, deadline: int | None = None) -> None:
        """Stores a new or changed item. `deadline` is given if the command stated one."""
        self.leases.pop(key, None)
        old, rule = self.items.get(key), rule_of(key)
        self.items[key] = item
        if item.kind in ("list", "hash", "set", "zset") and not item.value:
            del self.items[key]
        elif deadline is not None:
            item.deadline = deadline
        elif item.deadline == NEVER and rule.ttl:
            item.deadline = self.now + rule.ttl
        elif old and old.deadline == item.deadline:
            self._slide(key, item)
        item.deadline = min(item.deadline, self.now + rule.max_ttl)

    def delete(self, key: Key) -> Item | None:
        self.leases.pop(key, None)
        return self.items.pop(key, None)

    def move_clock(self, now: int) -> None:
        self.now = now
        self.leases = {key: deadline for key, deadline in self.leases.items() if deadline >= now}
        for key, item in list(self.items.items()):
            if item.deadline < now:
                self.bury(key, b"expired")
                continue
            for member in [m for m, deadline in item.member_deadlines.items() if deadline < now]:
                self._bury_member(key, item, member)

    def may_evict(self, key: Key, policy: str) -> bool:
        item = self.items[key]
        if policy == "noeviction" or item.is_lock or rule_of(key).protect:
            return False
        return policy.startswith("allkeys") or item.deadline != NEVER

    def bury(self, key: Key, reason: bytes) -> None:
        item = self.items.pop(key)
        if item.kind == "string":
            contents = {b"value": item.value}
        elif item.kind == "hash":
            contents = {b"f:" + name: value for name, value in item.value.items()}
        else:
            contents = {b"dump": b""}  # Its bytes are not modelled.
        self._feed(key, item, reason, item.deadline, contents)

    def _bury_member(self, key: Key, item: Item, member: bytes) -> None:
        value = item.value.pop(member)
        contents = {b"member": member}
        if item.kind != "set":
            contents[b"f:" + member if item.kind == "hash" else b"score"] = value
        self._feed(key, item, b"expired", item.member_deadlines.pop(member), contents)
        if not item.value:
            del self.items[key]

    def _feed(
        self, key: Key, item: Item, reason: bytes, deadline: int, contents: dict[bytes, bytes]
    ) -> None:
        if feed := rule_of(key).feed:
            fields = {b"key": key[1], b"type": item.kind.encode(), b"reason": reason}
            fields |= {b"deadline": b"%d" % stated(deadline)} | contents
            self.feeds[key[0], feed][frozenset(fields.items())] += 1

    def _slide(self, key: Key, item: Item) -> None:
        rule = rule_of(key)
        gain = self.now + rule.ttl - item.deadline
        if rule.sliding and not item.is_lock and gain >= rule.ttl // 100:
            item.deadline += gain
