"""Makes snapshots and DUMP payloads by hand, in the formats of servers that cannot be installed."""

import struct
import subprocess
from collections.abc import Sequence

from tests.harness.client import Word, to_bytes

NO_CHECKSUM = bytes(8)
CODECS = {"lz4": 1, "zstd": 2}


def length(value: int) -> bytes:
    return bytes([value]) if value < 64 else b"\x81" + struct.pack(">Q", value)


def strings(*words: Word) -> bytes:
    return b"".join(length(len(text)) + text for text in map(to_bytes, words))


def counted(*words: Word) -> bytes:
    return length(len(words)) + strings(*words)


def instant(unix_ms: int) -> bytes:
    return struct.pack("<q", unix_ms)


def listpack(*elements: int | str) -> bytes:
    """As a string. Each text must be shorter than 64 bytes."""
    body = b""
    for element in elements:
        if isinstance(element, str):
            packed = bytes([0x80 | len(element)]) + element.encode()
        else:
            packed = bytes([element]) if 0 <= element < 128 else b"\xf4" + instant(element)
        body += packed + bytes([len(packed)])
    return strings(struct.pack("<IH", len(body) + 7, len(elements)) + body + b"\xff")


def key(kind: int, name: str, value: bytes) -> bytes:
    return bytes([kind]) + strings(name) + value


def snapshot(signature: bytes, records: Sequence[bytes]) -> bytes:
    return signature + b"".join(records) + b"\xff" + NO_CHECKSUM


def payload(kind: int, value: bytes, version: int) -> bytes:
    return bytes([kind]) + value + struct.pack("<H", version) + NO_CHECKSUM


def version_of(dumped: bytes) -> int:
    return int.from_bytes(dumped[-10:-8], "little")


def compressed(plain: bytes, codec: str) -> bytes:
    """As Valkey does under `rdbcompression lz4` or `zstd`, by the program of that name."""
    frame = subprocess.run([codec, "-c"], input=plain, capture_output=True, check=True).stdout
    return b"VCS" + bytes([1, CODECS[codec], 0, 1]) + frame
