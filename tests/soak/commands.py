"""The commands that the model knows: how each is drawn, what it does and what it replies."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from tests.differential.grammar import Command, Term, compile_syntax
from tests.differential.terms import between, mostly
from tests.harness import NULL_ARRAY, Error, Reply
from tests.soak.model import NEVER, RULES, Item, Key, Model, stated

FILTER = "MBbloom--"
_KINDS = {"H": "hash", "S": "set", "Z": "zset"}


def _blob(shortest: int, longest: int) -> Callable[[Random], bytes]:
    return lambda random: random.randbytes(random.randint(shortest, longest))


# Sizes lie on both sides of the limits past which values are no longer packed.
_TERMS: dict[str, Term] = {
    "life": mostly(between(1, 4000), between(4000, 100_000), 0.4),
    "value": mostly(_blob(0, 30), mostly(_blob(60, 300), _blob(4000, 9000), 0.2), 0.1),
    "member": mostly(between(0, 12), mostly(between(0, 600), ["a", "b", "c" * 70], 0.3), 0.3),
    "members": "<member>... | <member>... | <member>...20 | <member>...400",
    "some": "#<member>... | #<member>...60",
    "score": between(-50, 50),
    "count": between(1, 30),
    "item": between(0, 40),
    "owner": ["ann", "bob"],
}
_FOR_ANY_KEY = """DEL <key> | PEXPIRE <key> <life> | PEXPIRE <key> <life> | PERSIST <key>
    | PEXPIRETIME <key> | TOUCH <key> | RENAME <key> <key> | COPY <key> <key> REPLACE"""
# A key's name says which of these it gets, so none meets the wrong type.
_SYNTAX = {
    "string": "SET <key> <value> [PX <life>] | APPEND <key> <value> | GET <key>",
    "list": "RPUSH <key> (<value>... | <member>...400) | LPOP <key> <count> | LLEN <key>",
    "hash": """HSET <key> ((<member> <value>)... | (<member> <score>)...300) | HDEL <key> <members>
        | HLEN <key> | HPEXPIRE <key> <life> FIELDS <some> | HPERSIST <key> FIELDS <some>""",
    "set": """SADD <key> <members> | SREM <key> <members> | SCARD <key>
        | SPEXPIRE <key> <life> MEMBERS <some> | SPERSIST <key> MEMBERS <some>""",
    "zset": """ZADD <key> ((<score> <member>)... | (<score> <member>)...400) | ZREM <key> <members>
        | ZCARD <key> | ZPEXPIRE <key> <life> MEMBERS <some> | ZPERSIST <key> MEMBERS <some>""",
    "stream": "XADD <key> MAXLEN <count> 1-* field <value> | XLEN <key>",
    "filter": "BF.INSERT <key> CAPACITY 8 ERROR 1e-12 ITEMS <item>... | BF.MEXISTS <key> <item>...",
    "lock": "LOCK <key> <owner> <life> | LOCK <key> <owner> <life> | UNLOCK <key> <owner>",
}


def names_for(kind: str) -> list[bytes]:
    return [b"%b:%b" % (prefix, kind.encode()) for prefix in RULES]


_GENERATORS = [
    compile_syntax(f"{syntax} | {syntax} | ({_FOR_ANY_KEY})", _TERMS | {"key": names_for(kind)})
    for kind, syntax in _SYNTAX.items()
]


def draw(random: Random, count: int) -> list[Command]:
    return [random.choice(_GENERATORS)(random)[0] for _ in range(count)]


class Interpreter:
    """Runs commands on one database of a model. Each has a method of its name, in small letters."""

    def __init__(self, model: Model, db: int) -> None:
        self._model = model
        self._db = db

    def run(self, command: Command, actual: Reply = None) -> Reply:
        """The reply that is due. A new lock's token is taken from `actual`, if that is fit."""
        name, key, *operands = command
        self._actual = actual
        method = name.decode().lower().replace(".", "_")
        if method[1:] in ("pexpire", "persist"):
            kind = _KINDS[method[0].upper()]
            return getattr(self, f"_{method[1:]}_members")((self._db, key), kind, *operands)
        return getattr(self, f"_{method}")((self._db, key), *operands)

    def _item(self, key: Key, kind: str, empty: Any) -> Item:
        return self._model.items.get(key) or Item(kind, empty)

    def _write_if(self, changed: bool, key: Key, item: Item) -> None:
        """A write that changes nothing is still a use."""
        if changed:
            self._model.write(key, item)
        else:
            self._model.read(key)

    def _later(self, life: bytes) -> int:
        return self._model.now + int(life)

    def _del(self, key: Key) -> Reply:
        return int(self._model.delete(key) is not None)

    def _touch(self, key: Key) -> Reply:
        return int(self._model.read(key) is not None)

    def _pexpire(self, key: Key, life: bytes) -> Reply:
        if item := self._model.items.get(key):
            self._model.write(key, item, self._later(life))
        return int(item is not None)

    def _persist(self, key: Key) -> Reply:
        item = self._model.items.get(key)
        if not item or item.deadline == NEVER:
            return 0
        self._model.write(key, item, NEVER)
        return 1

    def _pexpiretime(self, key: Key) -> Reply:
        return stated(item.deadline) if (item := self._model.items.get(key)) else -2

    def _rename(self, key: Key, name: bytes) -> Reply:
        if key not in self._model.items:
            return Error("ERR no such key")
        if name != key[1] and (item := self._model.delete(key)):
            self._put_copy(name, item)
        return "OK"

    def _copy(self, key: Key, name: bytes, _replace: bytes) -> Reply:
        if name == key[1]:
            return Error("ERR source and destination objects are the same")
        if item := self._model.read(key):
            self._put_copy(name, item)
        return int(item is not None)

    def _put_copy(self, name: bytes, item: Item) -> None:
        item = copy.deepcopy(item)
        item.token = None
        self._model.write((self._db, name), item)

    def _set(self, key: Key, value: bytes, _px: bytes = b"", life: bytes = b"") -> Reply:
        self._model.write(key, Item("string", value), self._later(life) if life else None)
        return "OK"

    def _setlease(self, key: Key, _token: bytes, value: bytes) -> Reply:
        return self._set(key, value) if key in self._model.leases else None

    def _append(self, key: Key, value: bytes) -> Reply:
        item = self._item(key, "string", b"")
        item.value += value
        self._model.write(key, item)
        return len(item.value)

    def _get(self, key: Key) -> Reply:
        return item.value if (item := self._model.read(key)) else None

    def _length(self, key: Key) -> Reply:
        return len(item.value) if (item := self._model.items.get(key)) else 0

    _llen = _hlen = _scard = _zcard = _xlen = _length

    def _rpush(self, key: Key, *values: bytes) -> Reply:
        item = self._item(key, "list", [])
        item.value += values
        self._model.write(key, item)
        return len(item.value)

    def _lpop(self, key: Key, count: bytes) -> Reply:
        if not (item := self._model.items.get(key)):
            return NULL_ARRAY
        popped, item.value = item.value[: int(count)], item.value[int(count) :]
        self._model.write(key, item)
        return popped

    def _hset(self, key: Key, *words: bytes) -> Reply:
        item = self._item(key, "hash", {})
        before = len(item.value)
        for name, value in zip(words[::2], words[1::2], strict=True):
            item.value[name] = value
            item.member_deadlines.pop(name, None)
        self._model.write(key, item)
        return len(item.value) - before

    def _sadd(self, key: Key, *members: bytes) -> Reply:
        return self._add_members(key, "set", [(member, None) for member in members])

    def _zadd(self, key: Key, *words: bytes) -> Reply:
        return self._add_members(key, "zset", list(zip(words[1::2], words[::2], strict=True)))

    def _add_members(self, key: Key, kind: str, pairs: list[tuple[bytes, Any]]) -> Reply:
        item = self._item(key, kind, {})
        before = len(item.value)
        changed = any(pair not in item.value.items() for pair in pairs)
        item.value.update(pairs)
        self._write_if(changed, key, item)
        return len(item.value) - before

    def _remove_members(self, key: Key, *members: bytes) -> Reply:
        item = self._item(key, "", {})
        present = item.value.keys() & set(members)
        for member in present:
            del item.value[member]
            item.member_deadlines.pop(member, None)
        self._write_if(bool(present), key, item)
        return len(present)

    _hdel = _srem = _zrem = _remove_members

    def _pexpire_members(self, key: Key, kind: str, life: bytes, *words: bytes) -> Reply:
        item, members = self._item(key, kind, {}), words[2:]
        present = item.value.keys() & set(members)
        item.member_deadlines |= dict.fromkeys(present, self._later(life))
        self._write_if(bool(present), key, item)
        return [1 if member in present else -2 for member in members]

    def _persist_members(self, key: Key, kind: str, *words: bytes) -> Reply:
        item = self._item(key, kind, {})
        outcomes = [
            1 if item.member_deadlines.pop(member, None) else -1 if member in item.value else -2
            for member in words[2:]
        ]
        self._write_if(1 in outcomes, key, item)
        return outcomes

    def _xadd(self, key: Key, _maxlen: bytes, most: bytes, _id: bytes, *fields: bytes) -> Reply:
        item = self._item(key, "stream", [])
        sequence = int(item.value[-1][0].removeprefix(b"1-")) + 1 if item.value else 0
        item.value = [*item.value, [b"1-%d" % sequence, list(fields)]][-int(most) :]
        self._model.write(key, item)
        return item.value[-1][0]

    def _bf_insert(self, key: Key, *words: bytes) -> Reply:
        """The filter's error rate is too low for a false positive to be met."""
        item = self._item(key, FILTER, [])
        added = []
        for word in words[5:]:
            added.append(int(word not in item.value))
            item.value += [word] * added[-1]
        self._write_if(any(added), key, item)
        return added

    def _bf_mexists(self, key: Key, *words: bytes) -> Reply:
        known = item.value if (item := self._model.read(key)) else []
        return [int(word in known) for word in words]

    def _lock(self, key: Key, owner: bytes, life: bytes) -> Reply:
        item = self._item(key, "string", owner)
        if item.value != owner:
            return None
        if item.token is None:
            least = max(self._model.last_token + 1, self._model.now * 1000)
            is_fit = isinstance(self._actual, int) and self._actual >= least
            item.token = self._model.last_token = self._actual if is_fit else least
        self._model.write(key, item, self._later(life))
        return item.token

    def _unlock(self, key: Key, owner: bytes) -> Reply:
        return self._del(key) if self._item(key, "string", None).value == owner else 0
