"""Plays steps on both servers, finds the first difference, and shrinks the steps that show it."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from tests.differential.family import Step
from tests.differential.grammar import Command
from tests.differential.modes import Mode, exact, near_milliseconds, unordered, unordered_pairs
from tests.harness import Client, Reply, Server, Word, encode
from tests.harness.client import to_bytes

_SHRINK_SECONDS = 3
_LAST_CHANNEL = b"__end"

# How to read a whole value of each type: the command, its arguments after the key, and the mode.
_READERS: dict[str, tuple[str, list[Word], Mode]] = {
    "string": ("GET", [], exact),
    "list": ("LRANGE", [0, -1], exact),
    "hash": ("HGETALL", [], unordered_pairs),
    "set": ("SMEMBERS", [], unordered),
    "zset": ("ZRANGE", [0, -1, "WITHSCORES"], exact),
    "stream": ("XRANGE", ["-", "+"], exact),
}


@dataclass(frozen=True)
class Mismatch:
    subject: str  # The command whose replies differ, or "events".
    steps: list[Step]  # They show the mismatch when played on an empty server.
    ours: Reply
    theirs: Reply

    def __str__(self) -> str:
        commands = [command for step in self.steps for command in step.commands]
        lines = [" ".join(map(_quote, command)) for command in commands]
        lines += [f"  ebb:   {self.ours!r:.1000}", f"  redis: {self.theirs!r:.1000}"]
        return "\n".join(f"  {line}" for line in lines)


class Comparison:
    def __init__(self, ebb: Server, redis: Server, protocol: int, events: bool) -> None:
        self._servers = ebb, redis
        self._protocol = protocol
        self._events = events

    def play(self, steps: list[Step]) -> Mismatch | None:
        """Starting with no keys, compares the replies, then any events, then every key."""
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(s.connect(self._protocol)) for s in self._servers]
            for client in clients:
                client("FLUSHALL")
            listeners = [stack.enter_context(_listen(s)) for s in self._servers if self._events]
            mismatch = (
                _compare_replies(clients, [], steps)
                or (_compare_events(clients, listeners, steps) if listeners else None)
                or _compare_replies(clients, steps, list(_read_everything(clients[1])))
            )
        return mismatch

    def shrink(self, mismatch: Mismatch) -> Mismatch:
        """Leaves out ever shorter runs of steps, for as long as the same mismatch shows."""
        give_up = time.monotonic() + _SHRINK_SECONDS
        run = len(mismatch.steps)
        while run > 1:
            run, at = (run + 1) // 2, 0
            while at < len(mismatch.steps) and time.monotonic() < give_up:
                found = self.play(mismatch.steps[:at] + mismatch.steps[at + run :])
                is_same = found and found.subject == mismatch.subject
                if found and is_same and len(found.steps) < len(mismatch.steps):
                    mismatch = found
                else:
                    at += run
        return mismatch


def _compare_replies(
    clients: list[Client], played: list[Step], steps: list[Step]
) -> Mismatch | None:
    requests = b"".join(encode(*command) for step in steps for command in step.commands)
    for client in clients:
        client.send_raw(requests)
    mismatch = None
    # Every reply is read, so that none of these commands is still to run when the next round starts.
    for at, step in enumerate(steps):
        for command in step.commands:
            try:
                ours, theirs = (client.read() for client in clients)
            except OSError as error:
                raise ConnectionError(f"{error} at {' '.join(map(_quote, command))}") from error
            if not mismatch and not step.compare(ours, theirs):
                subject = _quote(command[0].upper())
                mismatch = Mismatch(subject, played + steps[: at + 1], ours, theirs)
    return mismatch


def _listen(server: Server) -> Client:
    listener = server.connect()
    listener("PSUBSCRIBE", "__*")
    return listener


def _compare_events(
    clients: list[Client], listeners: list[Client], steps: list[Step]
) -> Mismatch | None:
    for client in clients:
        client("PUBLISH", _LAST_CHANNEL, "")
    while True:
        ours, theirs = (listener.read()[2:] for listener in listeners)
        if ours != theirs:
            return Mismatch("events", steps, ours, theirs)
        if ours[0] == _LAST_CHANNEL:
            return None


def _read_everything(redis: Client) -> Iterator[Step]:
    """Steps that read all that Redis holds, and would show any key that only Ebb has."""
    used = {int(name.removeprefix("db")) for name in redis.info("keyspace")}
    for db in range(16):
        select = _command("SELECT", db)
        yield Step([select, _command("KEYS", "*")], unordered)
        if db not in used:
            continue
        for key in redis.pipeline([select, ("KEYS", "*")])[1]:
            kind = redis("TYPE", key)
            name, arguments, mode = _READERS[kind]
            yield Step([select, _command(name, key, *arguments)], mode)
            yield Step([select, _command("PEXPIRETIME", key)], near_milliseconds)
            if kind == "hash":
                fields = redis("HKEYS", key)
                deadlines = _command("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)
                yield Step([select, deadlines], near_milliseconds)


def _command(*words: Word) -> Command:
    return [to_bytes(word) for word in words]


def _quote(word: bytes) -> str:
    """As redis-cli reads it."""
    if re.fullmatch(rb"[!#-&(-\[\]-~]+", word):
        return word.decode()
    escaped = re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\x%02x" % byte[0][0], word)
    return f'"{escaped.decode()}"'
