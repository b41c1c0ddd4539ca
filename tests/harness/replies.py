"""Replies as values. Two replies are equal only if their types on the wire are the same too.

A status is a `str`, a bulk string `bytes`, an integer an `int`, an array a `list` and RESP2's null
bulk string `None`. Every other type has a class or a constant here.
"""

import enum
from dataclasses import dataclass
from typing import Any

Reply = Any


class Null(enum.Enum):
    RESP3 = "_"
    ARRAY = "*-1"


NULL = Null.RESP3
NULL_ARRAY = Null.ARRAY


@dataclass(frozen=True)
class Scalar:
    text: str


class Error(Scalar):
    pass


class Double(Scalar):
    pass


class Boolean(Scalar):
    pass


class BigNumber(Scalar):
    pass


class Verbatim(Scalar):
    """The text starts with its format, such as "txt:"."""


@dataclass(frozen=True)
class Aggregate:
    items: list[Reply]


class Map(Aggregate):
    """Keys and values alternate, as they do on the wire."""


class Set(Aggregate):
    pass


class Push(Aggregate):
    pass
