"""A client that holds too much is closed, and nobody else suffers."""

import contextlib

import pytest

from tests.harness import encode, wait_until

MEGABYTE = b"x" * 2**20


def test_a_subscriber_that_stops_reading_is_cut_off_and_costs_no_keys(start_server):
    server = start_server("--maxmemory", "8mb", "--maxmemory-policy", "allkeys-lru")
    client, stuck = server.connect(), server.connect()
    client("SET", "kept", 1)
    stuck("SUBSCRIBE", "news")
    wait_until(lambda: 0 in client.pipeline([("PUBLISH", "news", MEGABYTE)] * 8))
    assert client.info()["client_output_buffer_limit_disconnections"] == "1"
    assert client("GET", "kept") == b"1"


@pytest.mark.parametrize(
    "flags",
    [("--client-output-buffer-limit", "normal 4mb 0 0"), ("--maxmemory-clients", "8mb")],
)
def test_a_reply_of_a_hundred_gigabytes_is_abandoned(start_server, flags):
    server = start_server(*flags)
    client, greedy = server.connect(), server.connect()
    client("SET", "big", MEGABYTE)
    greedy.send("MGET", *["big"] * 100_000)
    assert greedy.read_until_closed() == b""
    assert client("STRLEN", "big") == len(MEGABYTE)


def test_a_transaction_finishes_although_its_reply_is_abandoned(start_server):
    server = start_server("--client-output-buffer-limit", "normal 4mb 0 0")
    client, greedy = server.connect(), server.connect()
    client("SET", "big", MEGABYTE)
    greedy.pipeline([("MULTI",), *[("GET", "big")] * 20, ("KEYS", "*"), ("SET", "last", 1)])
    greedy.send("EXEC")
    assert greedy.read_until_closed() == b""
    assert client("GET", "last") == b"1"


def test_queued_commands_count_against_the_query_buffer_limit(start_server):
    server = start_server("--client-query-buffer-limit", "1mb")
    client, hoarder = server.connect(), server.connect()
    hoarder("MULTI")
    with contextlib.suppress(ConnectionError):
        hoarder.send_raw(encode("SET", "a", "x" * 10_000) * 200)
    hoarder.read_until_closed()
    assert client.info()["client_query_buffer_limit_disconnections"] == "1"
