"""A link through pauses, promotions, silences and syncs that fail."""

import time
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.harness import Client, Server, encode, wait_until
from tests.harness.persistence import crash_and_restart, snapshot_of
from tests.harness.replication import (
    NO_SYNC_DELAY,
    begin_full_sync,
    catch_up,
    follow,
    frozen,
    listening_primary,
    sized,
    syncs,
)

Start = Callable[..., Server]


def fill(client: Client, prefix: str, count: int) -> None:
    client.pipeline(("SET", f"{prefix}{n}", f"{n:200}") for n in range(count))


def test_a_full_sync_is_saved_where_there_are_save_points_and_no_log(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY)
    replica = start_server("--appendonly", "no", persistent=True)
    fill(primary.connect(), "k", 100)
    follow(replica, primary)
    wait_until((replica.directory / "dump.rdb").exists)
    assert crash_and_restart(replica)("DBSIZE") == 100


@pytest.mark.parametrize("ignores_limit", ["yes", "no"])
def test_half_a_full_sync_costs_no_key(start_server: Start, ignores_limit: str) -> None:
    flags = "--maxmemory-policy", "allkeys-lru", "--replica-ignore-maxmemory", ignores_limit
    server = start_server(*flags, "--rdbcompression", "no")
    client = server.connect()
    fill(client, "k", 5000)
    limit = int(client.info("memory")["used_memory"]) * 5 // 4
    client("CONFIG", "SET", "maxmemory", limit)
    most = sized(snapshot_of(server))[:-1000]
    with listening_primary(client) as listener, begin_full_sync(listener, most):
        wait_until(lambda: int(client.info("memory")["used_memory"]) > limit * 5 // 4)
        assert client.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "new", 1)]) == ["OK", "OK"]
        wait_until(lambda: int(client.info("memory")["used_memory"]) < limit)
    assert client("DBSIZE") == 5001
    fill(client, "more", 5000)
    assert client.info("stats")["evicted_keys"] != "0"


def test_the_steps_of_an_upgrade_leave_one_primary(start_server: Start, tmp_path: Path) -> None:
    (tmp_path / "old.conf").write_text("repl-diskless-sync-delay 0\n")
    old = start_server(config=tmp_path / "old.conf")
    (tmp_path / "site.conf").write_text(f"replicaof 127.0.0.1 {old.port}\n")
    (tmp_path / "new.conf").write_text(f"include {tmp_path}/site.conf\n")
    new = start_server(*NO_SYNC_DELAY, config=tmp_path / "new.conf")
    catch_up(new, old)
    assert old.connect()("FAILOVER", "TO", "127.0.0.1", new.port) == "OK"
    catch_up(old, new)
    for server in (old, new):
        assert server.connect()("CONFIG", "REWRITE") == "OK"
        server.restart()
    assert [server.connect().info()["role"] for server in (old, new)] == ["slave", "master"]


def test_wait_counts_a_peer_when_another_client_has_just_waited(
    start_server: Start, start_peer: Start
) -> None:
    primary, peer = start_server(*NO_SYNC_DELAY), start_peer()
    follow(peer, primary)
    first, second = primary.connect(), primary.connect()
    for turn in range(3):
        assert first.pipeline([("SET", "k", turn), ("WAIT", 1, 0)]) == ["OK", 1]
        with frozen(peer):
            assert second("WAIT", 1, 1) == 1


def test_a_paused_replica_acknowledges_but_applies_nothing(start_server: Start) -> None:
    primary, replica = start_server(*NO_SYNC_DELAY), start_server()
    follow(replica, primary)
    writer, reader = primary.connect(), replica.connect()

    def acknowledgements() -> int:
        return int(writer.info("commandstats")["cmdstat_replconf"].split(",")[0].split("=")[1])

    reader("CLIENT", "PAUSE", 60_000, "WRITE")
    writer("SET", "k", 1)
    before = acknowledgements()
    wait_until(lambda: acknowledgements() > before + 1)
    assert (reader("GET", "k"), writer("WAIT", 1, 1)) == (None, 0)
    reader("CLIENT", "UNPAUSE")
    assert (writer("WAIT", 1, 0), reader("GET", "k")) == (1, b"1")


def test_a_paused_primary_still_pings_before_its_replicas_time_out(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY, "--repl-timeout", 4, "--repl-ping-replica-period", 1)
    replica = start_server()
    follow(replica, primary)
    client = primary.connect()
    client("CLIENT", "PAUSE", 600_000, "WRITE")
    before = client.info("replication")["master_repl_offset"]
    wait_until(lambda: client.info("replication")["master_repl_offset"] != before)


def test_a_full_sync_waits_for_the_end_of_a_pause(start_server: Start) -> None:
    primary, replica = start_server(*NO_SYNC_DELAY), start_server()
    primary.connect()("SET", "k", "new")
    client = replica.connect()
    client.pipeline([("SET", "k", "old"), ("CLIENT", "PAUSE", 60_000, "WRITE")])
    client("REPLICAOF", "127.0.0.1", primary.port)
    wait_until(lambda: "Received a snapshot" in replica.log)
    assert client("GET", "k") == b"old"
    client("CLIENT", "UNPAUSE")
    wait_until(lambda: client("GET", "k") == b"new")


def ask_for_full_sync(primary: Server) -> Client:
    """Returns once the snapshot has been started."""
    replica = primary.connect()
    replica("REPLCONF", "listening-port", 1)
    replica.send("PSYNC", "?", -1)
    answer = b""
    while b"FULLRESYNC" not in answer:
        answer += replica.socket.recv(1)
    return replica


def test_newlines_keep_a_link_alive_at_either_end(start_server: Start) -> None:
    primary, replica = start_server("--repl-timeout", 1), start_server("--repl-timeout", 1)
    operator, client = primary.connect(), replica.connect()
    snapshot = sized(snapshot_of(primary))
    loading = ask_for_full_sync(primary)
    with listening_primary(client) as listener, begin_full_sync(listener, snapshot) as idle:
        for _ in range(16):
            loading.send_raw(b"\n")
            idle.sendall(b"\n")
            time.sleep(0.2)
        assert operator.info()["connected_slaves"] == "1"
        assert client.info()["master_last_io_seconds_ago"] in ("0", "1")
    wait_until(lambda: "passed repl-timeout" in primary.log)


def test_a_primary_puts_off_a_replica_whose_syncs_keep_failing(server: Server) -> None:
    for _ in range(2):
        ask_for_full_sync(server).close()
    began = time.monotonic()
    ask_for_full_sync(server)
    assert time.monotonic() - began >= 2
    assert server.connect().info("stats")["total_forks"] == "3"


def test_a_replica_that_cannot_follow_asks_less_and_less_often(server: Server) -> None:
    payload = sized(snapshot_of(server)) + encode("JSON.SET", "k", "$", 1)
    with listening_primary(server.connect()) as listener, begin_full_sync(listener, payload):
        began = time.monotonic()
        with begin_full_sync(listener, payload), begin_full_sync(listener, payload):
            assert time.monotonic() - began > 2.5


def test_a_writable_replica_expires_its_own_keys_and_not_its_primarys(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY, "--expiry-strategy", "lazy")
    replica = start_server("--replica-read-only", "no")
    follow(replica, primary)
    primary.connect()("SET", "theirs", 1, "PX", 1)
    catch_up(replica, primary)
    client = replica.connect()
    writes = """
        MULTI; SET kept 1 PX 50; PERSIST kept; SET renamed 1 PX 50; RENAME renamed plain;
        HSET hash a 1 b 2; HPEXPIRE hash 50 FIELDS 1 a; HPEXPIRE hash 250 FIELDS 1 b;
        SET moved 1 PX 50; COPY moved copied DB 1; MOVE moved 2; SWAPDB 2 3; EXEC
    """
    client.pipeline(write.split() for write in writes.split(";"))
    wait_until(lambda: client.info("keyspace").keys() == {"db0"} and client("DBSIZE") == 2)
    assert (client("KEYS", "*"), client.info("stats")["expired_keys"]) == ([b"kept"], "3")


def test_a_replica_may_keep_to_its_own_limit_and_still_follow(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY)
    replica = start_server("--maxmemory", "500kb", "--maxmemory-policy", "allkeys-random")
    follow(replica, primary)
    writer, reader = primary.connect(), replica.connect()
    fill(writer, "k", 5000)
    catch_up(replica, primary)
    assert reader("DBSIZE") == 5000

    reader("CONFIG", "SET", "replica-ignore-maxmemory", "no")
    wait_until(lambda: int(reader.info("memory")["used_memory"]) <= 500 << 10)
    writer.pipeline(("RENAME", f"k{n}", f"r{n}") for n in range(100))
    fill(writer, "more", 5000)
    catch_up(replica, primary)
    assert int(reader.info("memory")["used_memory"]) <= 500 << 10
    assert (writer("DBSIZE"), syncs(primary)) == (10_000, (1, 0))
