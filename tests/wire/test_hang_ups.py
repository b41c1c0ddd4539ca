"""Clients that share a connection, or leave it with replies unread."""

import pytest

from tests.harness import encode, wait_until


@pytest.mark.parametrize("pages", [1, 8])
def test_commands_that_arrived_run_though_their_sender_hung_up(server, client, pages):
    client("SET", "page", b"p" * (4 << 20))
    hasty = server.connect()
    hasty.send_raw(encode("GET", "page") * pages + encode("INCR", "count") * 1000)
    wait_until(lambda: client.info("commandstats").get("cmdstat_get"))
    hasty.close()
    wait_until(lambda: client("GET", "count") == b"1000")
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")


def test_a_wait_on_its_own_connection_gives_way_to_the_release_behind_it(server, client):
    _, token = client("GETLEASE", "row", 600_000)
    client("LOCK", "job", "ann", 600_000)
    stranger = server.connect()
    stranger.send_raw(encode("LOCK", "job", "cat", 600_000, "WAIT", 600_000) + encode("PING"))

    client.send("GETLEASE", "row", 1000, "WAIT", 600_000)
    wait_until(lambda: server.connect().info("clients")["blocked_clients"] == "2")
    client.send("SETLEASE", "row", token, "v")
    assert client.read()[0] == b"busy"
    assert client.read() == "OK"

    waiter, release = ("LOCK", "job", "bob", 1000, "WAIT", 600_000), ("UNLOCK", "job", "ann")
    assert client.pipeline([waiter, release]) == [None, 1]
    assert isinstance(stranger.read(), int)
    assert stranger.read() == "PONG"
