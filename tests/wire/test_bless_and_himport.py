"""What BLESS and HIMPORT do must reach every file and every kind of replica."""

from collections.abc import Callable

import pytest

from tests.contents import blessed, replicated_contents
from tests.harness import Client, Server, rdb
from tests.harness.persistence import crash_and_restart, finish_jobs, snapshot_of
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow, syncs

Start = Callable[..., Server]


def write(client: Client, name: str) -> None:
    """Leaves that key blessed, among others that are not."""
    lines = [
        "MULTI",
        "HIMPORT PREPARE user name age",
        f"HIMPORT SET {name} user ann 30",
        f"BLESS SET {name} NO-EVICT",
        "EXEC",
        f"HIMPORT SET {name} user bob 40",
        f"COPY {name} {name}:cleared",
        f"BLESS CLEAR {name}:cleared NO-EVICT",
        f"SET {name}:text v",
        f"BLESS SET {name}:text NO-EVICT",
    ]
    assert client.pipeline(line.split() for line in lines)[-5:] == ["OK", 1, 1, "OK", 1]


@pytest.mark.parametrize("saver", [None, "BGREWRITEAOF", "SAVE"])
def test_they_survive_a_crash(start_server: Start, saver: str | None) -> None:
    server = start_server("--appendonly", "no" if saver == "SAVE" else "yes")
    client = server.connect()
    write(client, "k")
    wanted = replicated_contents(server)
    if saver:
        client(saver)
        finish_jobs(client)
    assert blessed(crash_and_restart(server)) == [b"k", b"k:text"]
    assert replicated_contents(server) == wanted


def test_a_reload_that_merges_keeps_the_blessings_of_both(start_server: Start) -> None:
    client = start_server("--enable-debug-command", "yes").connect()
    write(client, "saved")
    client.pipeline([("SAVE",), ("FLUSHDB",)])
    write(client, "held")
    assert client("DEBUG", "RELOAD", "NOSAVE", "NOFLUSH") == "OK"
    assert blessed(client) == [b"held", b"held:text", b"saved", b"saved:text"]


def test_redis_8_12s_opcode_blesses_only_the_next_key(server: Server) -> None:
    first, second = (rdb.key(0, name, rdb.strings("v")) for name in ("first", "second"))
    server.stop()
    snapshot = rdb.snapshot(b"REDIS0017", [b"\xfe\x02\xf1", first, second])
    (server.directory / "dump.rdb").write_bytes(snapshot)
    server.start()
    client = server.connect()
    assert blessed(client) == []
    client("SELECT", 2)
    assert blessed(client) == [b"first"]
    assert snapshot_of(server).startswith(b"REDIS0009")


def test_a_replica_has_its_primarys_blessings_and_no_others(start_server: Start) -> None:
    primary, replica = start_server(*NO_SYNC_DELAY), start_server()
    write(replica.connect(), "stale")
    write(primary.connect(), "synced")
    follow(replica, primary)
    write(primary.connect(), "sent")
    catch_up(replica, primary)
    assert blessed(replica.connect()) == [b"sent", b"sent:text", b"synced", b"synced:text"]
    assert replicated_contents(replica) == replicated_contents(primary)


def test_a_peer_that_lacks_them_follows_all_the_same(
    start_server: Start, start_peer: Start
) -> None:
    ebb, peer = start_server(*NO_SYNC_DELAY), start_peer()
    write(ebb.connect(), "synced")
    follow(peer, ebb)
    write(ebb.connect(), "sent")
    catch_up(peer, ebb)
    assert replicated_contents(peer) == replicated_contents(ebb)
    assert peer.connect().info("stats")["unexpected_error_replies"] == "0"
    assert syncs(ebb) == (1, 0)
