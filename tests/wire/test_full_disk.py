"""What goes on changing the data while the log cannot be written."""

from collections.abc import Callable

import pytest

from tests.harness import Client, Server, wait_until
from tests.harness.persistence import crash_and_restart, finish_jobs, increment, limit_files
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

Start = Callable[..., Server]

LOGGED = ("--appendonly", "yes", "--maxmemory", "16mb")
MOST_UNWRITTEN = 1 << 20


def fill_disk(server: Server) -> None:
    """The server's own messages go to a file too, which must stay the shorter."""
    limit_files(server, increment(server).stat().st_size + 100_000)


def log_state(client: Client) -> tuple[str, int]:
    info = client.info("persistence")
    return info["aof_last_write_status"], int(info["aof_buffer_length"])


def make_room(server: Server) -> None:
    limit_files(server)
    client = server.connect()
    wait_until(lambda: log_state(client) == ("ok", 0))


@pytest.fixture
def overrun(start_server: Start) -> Server:
    """A replica that has applied far more than its log could take."""
    primary, replica = start_server(*NO_SYNC_DELAY), start_server(*LOGGED)
    follow(replica, primary)
    finish_jobs(replica.connect())
    fill_disk(replica)
    writer = primary.connect()
    for n in range(300):
        writer.pipeline([("SET", n % 30, f"{n:10000}"), ("RPUSH", "list", n)])
    catch_up(replica, primary)
    assert log_state(replica.connect()) == ("err", MOST_UNWRITTEN)
    return replica


def test_a_replica_keeps_little_unwritten_and_loses_nothing_given_room(overrun: Server) -> None:
    client = overrun.connect()
    client("REPLICAOF", "NO", "ONE")
    assert "MISCONF" in str(client("SET", "k", 1))
    make_room(overrun)
    assert client("RPUSH", "list", "last") == 301
    assert crash_and_restart(overrun)("LLEN", "list") == 301


def test_writes_stay_refused_after_a_rewrite_that_does_not_fit(overrun: Server) -> None:
    client = overrun.connect()
    client.pipeline([("REPLICAOF", "NO", "ONE"), ("CONFIG", "SET", "rdbcompression", "no")])
    client("BGREWRITEAOF")
    wait_until(lambda: client.info("persistence")["aof_last_bgrewrite_status"] == "err")
    assert "MISCONF" in str(client("SET", "k", 1))
    assert "Errors trying to SHUTDOWN" in str(client("SHUTDOWN"))
    assert "MISCONF" in str(client("SET", "k", 1))
    limit_files(overrun)
    overrun.restart()
    assert overrun.connect()("LLEN", "list") == 300


def test_a_crash_before_there_is_room_leaves_a_history_with_no_hole(overrun: Server) -> None:
    client = crash_and_restart(overrun)
    kept = int(str(client("LLEN", "list")))
    assert 0 < kept < 300
    assert client("LRANGE", "list", 0, -1) == [b"%d" % n for n in range(kept)]


def test_sliding_renewals_keep_little_unwritten_and_are_not_lost(start_server: Start) -> None:
    server = start_server(*LOGGED, "--rule", "", "ttl", "1h", "sliding")
    client = server.connect()
    keys = [f"{n:10000}" for n in range(300)]
    client.pipeline(("SET", key, 1, "EX", 600) for key in keys)
    fill_disk(server)
    assert client.pipeline(("GET", key) for key in keys) == [b"1"] * 300
    assert log_state(client) == ("err", MOST_UNWRITTEN)
    renewed = client("PEXPIRETIME", keys[-1])
    make_room(server)
    assert crash_and_restart(server)("PEXPIRETIME", keys[-1]) == renewed
