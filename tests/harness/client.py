"""A raw RESP2 and RESP3 client. It hides nothing: errors are returned, and nothing is retried."""

import socket
from collections.abc import Iterable, Sequence
from typing import Self

from tests.harness import replies
from tests.harness.replies import Reply

Word = bytes | str | int | float

_SCALARS = {
    b"-": replies.Error,
    b",": replies.Double,
    b"#": replies.Boolean,
    b"(": replies.BigNumber,
}
_AGGREGATES = {b"%": replies.Map, b"~": replies.Set, b">": replies.Push}


def to_bytes(word: object) -> bytes:
    return word if isinstance(word, bytes) else str(word).encode()


def encode(*words: Word) -> bytes:
    bulks = (b"$%d\r\n%b\r\n" % (len(word), word) for word in map(to_bytes, words))
    return b"*%d\r\n%b" % (len(words), b"".join(bulks))


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


class Client:
    """Call it to run a command: `client("SET", "k", 1) == "OK"`."""

    def __init__(self, link: socket.socket, protocol: int = 2, timeout: float = 30) -> None:
        self.socket = link
        self.socket.settimeout(timeout)
        self._unread = bytearray()
        if protocol != 2 and isinstance(refusal := self("HELLO", protocol), replies.Error):
            raise ConnectionError(refusal.text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, *words: Word) -> Reply:
        self.send(*words)
        return self.read()

    def close(self) -> None:
        self.socket.close()

    def send(self, *words: Word) -> None:
        self.send_raw(encode(*words))

    def send_raw(self, data: bytes) -> None:
        self.socket.sendall(data)

    def pipeline(self, commands: Iterable[Sequence[Word]]) -> list[Reply]:
        requests = [encode(*command) for command in commands]
        self.send_raw(b"".join(requests))
        return [self.read() for _ in requests]

    def info(self, *sections: str) -> dict[str, str]:
        reply = self("INFO", *sections)
        text = reply.text.removeprefix("txt:") if hasattr(reply, "text") else _text(reply)
        return dict(line.split(":", 1) for line in text.split("\r\n") if ":" in line)

    def read(self) -> Reply:
        """The next reply or push message. Raises ConnectionError if the server hangs up first."""
        line = self._read_line()
        kind, rest = line[:1], line[1:]
        if kind == b"$":
            return None if rest == b"-1" else self._read_bulk(int(rest))
        if kind == b":":
            return int(rest)
        if kind == b"+":
            return _text(rest)
        if kind == b"*":
            return replies.NULL_ARRAY if rest == b"-1" else self._read_many(int(rest))
        if kind == b"_":
            return replies.NULL
        if kind == b"=":
            return replies.Verbatim(_text(self._read_bulk(int(rest))))
        if kind in _SCALARS:
            return _SCALARS[kind](_text(rest))
        if kind in _AGGREGATES:
            return _AGGREGATES[kind](self._read_many(int(rest) * (2 if kind == b"%" else 1)))
        raise ConnectionError(f"not a reply: {line[:80]!r}")

    def read_until_closed(self) -> bytes:
        """Whatever the server sends before it hangs up."""
        try:
            while True:
                self._receive()
        except ConnectionError:
            return self._take(len(self._unread), skip=0)

    def _read_many(self, count: int) -> list[Reply]:
        return [self.read() for _ in range(count)]

    def _read_line(self) -> bytes:
        while (end := self._unread.find(b"\r\n")) < 0:
            self._receive()
        return self._take(end, skip=2)

    def _read_bulk(self, size: int) -> bytes:
        while len(self._unread) < size + 2:
            self._receive()
        if self._unread[size : size + 2] != b"\r\n":
            raise ConnectionError("a bulk string is longer than it says")
        return self._take(size, skip=2)

    def _take(self, size: int, skip: int) -> bytes:
        data = bytes(self._unread[:size])
        del self._unread[: size + skip]
        return data

    def _receive(self) -> None:
        data = self.socket.recv(1 << 16)
        if not data:
            raise ConnectionError("the server hung up")
        self._unread += data
