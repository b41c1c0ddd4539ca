"""Starts servers and talks to them, for the wire tests, the differential tester and benchmarks."""

from tests.harness.client import Client, Word, encode
from tests.harness.replies import (
    NULL,
    NULL_ARRAY,
    Aggregate,
    BigNumber,
    Boolean,
    Double,
    Error,
    Map,
    Push,
    Reply,
    Set,
    Verbatim,
)
from tests.harness.server import Server, ServerError, Start, free_port, wait_until

__all__ = [
    "NULL",
    "NULL_ARRAY",
    "Aggregate",
    "BigNumber",
    "Boolean",
    "Client",
    "Double",
    "Error",
    "Map",
    "Push",
    "Reply",
    "Server",
    "ServerError",
    "Set",
    "Start",
    "Verbatim",
    "Word",
    "encode",
    "free_port",
    "wait_until",
]
