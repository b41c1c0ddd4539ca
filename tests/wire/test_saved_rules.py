"""Rules are data: files and replicas hold them."""

from collections.abc import Callable
from pathlib import Path

import pytest

from tests.contents import rules
from tests.harness import Server, encode, wait_until
from tests.harness.persistence import (
    crash_and_restart,
    finish_jobs,
    increment,
    limit_files,
    refusal_to_start,
    snapshot_of,
)
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow, mock_primary, sized, syncs

Start = Callable[..., Server]

LOGGED = ("--appendonly", "yes")
ODD = b'a "b"\n\xff'


def ttls(server: Server) -> dict[object, object]:
    """Each rule's TTL, by its prefix."""
    return {rule[b"prefix"]: rule[b"ttl"] for rule in rules(server.connect())}


def damaged(snapshot: bytes) -> bytes:
    """With a wrong unit in its rule, and no checksum to give that away."""
    return snapshot.replace(b"ttl 5s", b"ttl 5x")[:-8] + bytes(8)


@pytest.mark.parametrize("keeper", ["SAVE", "BGREWRITEAOF", "PING", "FLUSHALL"])
def test_a_crash_keeps_every_option_and_every_deletion(start_server: Start, keeper: str) -> None:
    server = start_server("--appendonly", "no" if keeper == "SAVE" else "yes")
    client = server.connect()
    options = "TTL 1m MAXTTL 1h JITTER 5 SLIDING PROTECT FEED dead MAXLEN 9"
    client.pipeline([("RULE", "SET", ODD, *options.split()), ("RULE", "SET", "", "JITTER", 0)])
    client.pipeline([("MULTI",), ("RULE", "SET", "x", "PROTECT"), ("RULE", "DEL", "x"), ("EXEC",)])
    before = rules(client)
    client(keeper)
    finish_jobs(client)
    assert rules(crash_and_restart(server)) == before
    assert list(ttls(server)) == [b"", ODD]


def test_a_timeout_reaches_the_feed_after_a_crash(start_server: Start) -> None:
    server = start_server(persistent=True)
    client = server.connect()
    client.pipeline([("RULE", "SET", "order:", "FEED", "late"), ("SET", "order:1", 1, "PX", 100)])
    client = crash_and_restart(server)
    wait_until(lambda: client("XLEN", "late") == 1)


def test_a_change_of_rules_reaches_a_save_point(start_server: Start) -> None:
    server = start_server("--appendonly", "no", "--save", "1 2")
    client = server.connect()
    client.pipeline([("RULE", "SET", "a", "TTL", "1s"), ("RULE", "DEL", "none")])
    assert client.info("persistence")["rdb_changes_since_last_save"] == "1"
    client("RULE", "SET", "b", "TTL", "2s")
    wait_until((server.directory / "dump.rdb").exists)
    crash_and_restart(server)
    assert ttls(server) == {b"a": 1000, b"b": 2000}


@pytest.mark.parametrize("logged", ["yes", "no"])
def test_the_config_wins_for_its_prefixes_and_is_then_saved(
    start_server: Start, logged: str
) -> None:
    server = start_server("--appendonly", logged, persistent=True)
    client = server.connect()
    client.pipeline([("RULE", "SET", prefix, "TTL", "1s") for prefix in ("a", "b", "c")])
    client("RULE", "DEL", "c")
    plain = server.flags
    for flags in ([*plain, "--rule", "b ttl 2s", "--rule", "c ttl 3s"], plain):
        server.flags = flags
        server.restart()
        assert ttls(server) == {b"a": 1000, b"b": 2000, b"c": 3000}
    assert server.log.count("replaces the different one") == 1


def test_a_change_that_the_config_would_undo_is_warned_of(
    start_server: Start, tmp_path: Path
) -> None:
    config = tmp_path / "ebb.conf"
    config.write_text("rule a ttl 1s\n")
    server = start_server(*LOGGED, config=config)
    client = server.connect()
    client.pipeline([("RULE", "SET", "a", "TTL", "1s"), ("RULE", "SET", "b", "TTL", "1s")])
    assert "CONFIG REWRITE" not in server.log
    client("RULE", "DEL", "a")
    assert "unless CONFIG REWRITE" in server.log
    client("CONFIG", "REWRITE")
    crash_and_restart(server)
    assert ttls(server) == {b"b": 1000}


def test_debug_reload_takes_the_rules_of_the_file(start_server: Start) -> None:
    server = start_server("--enable-debug-command", "yes")
    client = server.connect()
    client.pipeline([("RULE", "SET", "a", "TTL", "1s"), ("DEBUG", "RELOAD")])
    client.pipeline([("RULE", "SET", prefix, "TTL", "2s") for prefix in ("a", "b")])
    client("DEBUG", "RELOAD", "NOSAVE", "NOFLUSH")
    assert ttls(server) == {b"a": 1000, b"b": 2000}
    client("DEBUG", "RELOAD", "NOSAVE")
    assert ttls(server) == {b"a": 1000}


def test_a_change_that_the_log_cannot_take_is_not_acknowledged(start_server: Start) -> None:
    server = start_server(*LOGGED)
    client = server.connect()
    client("SET", "k", "x" * 10_000)
    limit_files(server, increment(server).stat().st_size)
    for prefix in ("first", "refused"):
        assert "MISCONF" in str(client("RULE", "SET", prefix, "PROTECT"))
    assert client("RULE", "MATCH", "refused") is None
    limit_files(server)


def test_only_an_administrator_changes_rules_and_no_script_does(server: Server) -> None:
    client = server.connect()
    assert "not allowed" in str(client("EVAL", "return redis.call('RULE', 'DEL', 'a')", 0))
    client("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@read", "+@write")
    client("AUTH", "app", "secret")
    assert "NOPERM" in str(client("RULE", "SET", "a", "PROTECT"))


def test_a_chain_of_replicas_has_the_primarys_rules(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY, "--rule", "synced ttl 1s", "--rule", "gone ttl 1s")
    middle = start_server(*NO_SYNC_DELAY, *LOGGED, "--rule", "own ttl 1s")
    last = start_server()
    follow(middle, primary)
    follow(last, middle)
    assert 'Dropping the rule for "own"' in middle.log
    assert "READONLY" in str(middle.connect()("RULE", "DEL", "synced"))
    # The feed's name is taken only in the database that the stream has selected.
    primary.connect().pipeline([("SELECT", 1), ("SET", "dead", 1)])
    changes = [("RULE", "SET", "streamed", "TTL", "2s", "FEED", "dead"), ("RULE", "DEL", "gone")]
    primary.connect().pipeline(changes)
    catch_up(last, primary)
    assert ttls(middle) == ttls(last) == {b"streamed": 2000, b"synced": 1000}
    assert syncs(primary) == syncs(middle) == (1, 0)

    finish_jobs(middle.connect())
    middle.flags = list(LOGGED)
    crash_and_restart(middle)
    assert ttls(middle) == ttls(primary)


def test_replicas_of_a_peer_keep_their_rules_and_the_promoted_one_shares_them(
    start_server: Start, start_peer: Start
) -> None:
    peer = start_peer(*NO_SYNC_DELAY, "--repl-ping-replica-period", 1)
    heir, sibling = start_server("--rule", "a ttl 1s"), start_server("--rule", "b ttl 2s")
    follow(heir, peer)
    follow(sibling, peer)
    # A ping that the heir missed would put the sibling ahead. The first comes whatever the period.
    source = peer.connect()
    wait_until(lambda: source.info("replication")["master_repl_offset"] != "0")
    source("CONFIG", "SET", "repl-ping-replica-period", 3600)
    catch_up(heir, peer)
    heir.connect().pipeline([("MULTI",), ("REPLICAOF", "NO", "ONE"), ("EXEC",)])
    follow(sibling, heir)
    assert syncs(heir) == (0, 1)
    assert ttls(sibling) == {b"a": 1000, b"b": 2000}


def test_a_primary_of_an_earlier_release_leaves_the_rules_alone(start_server: Start) -> None:
    server = start_server("--rule", "own ttl 1s")
    snapshot = (Path(__file__).parents[1] / "formats/2/dump.rdb").read_bytes()
    stream = encode("REPLCONF", "GETACK", "*", "RULES", "0" * 16) + encode("SET", "last", 1)
    with mock_primary(server.connect(), sized(snapshot) + stream):
        assert server.connect()("EXISTS", "text", "last") == 2
        assert ttls(server) == {b"own": 1000}


def test_a_peer_loads_a_snapshot_that_has_rules(start_server: Start, start_peer: Start) -> None:
    server, peer = start_server("--rule", "k ttl 1h"), start_peer()
    server.connect()("SET", "k", 1)
    peer.stop()
    (peer.directory / "dump.rdb").write_bytes(snapshot_of(server))
    peer.start()
    assert peer.connect()("PEXPIRETIME", "k") == server.connect()("PEXPIRETIME", "k")


def test_damaged_rules_in_a_file_stop_start_up_with_the_cause(start_server: Start) -> None:
    server = start_server(*LOGGED)
    server.connect()("RULE", "SET", "a", "ttl", "5s")
    snapshot = damaged(snapshot_of(server))
    server.stop()
    increment(server).write_bytes(increment(server).read_bytes().replace(b"5s", b"5x"))
    assert "TTL needs a whole number with a unit" in refusal_to_start(server)
    server.flags = []
    (server.directory / "dump.rdb").write_bytes(snapshot)
    assert "rule 1 is damaged: TTL needs a whole number" in refusal_to_start(server)
    assert (server.directory / "dump.rdb").read_bytes() == snapshot


def test_damaged_rules_from_a_primary_change_nothing(start_server: Start) -> None:
    sound = snapshot_of(start_server("--rule", "a ttl 5s"))
    server = start_server("--rule", "own ttl 1s")
    client = server.connect()
    client("SET", "k", 1)
    with mock_primary(client, sized(damaged(sound))) as info:
        assert "rule 1 is damaged: TTL needs" in info["master_link_down_reason"]
        assert (ttls(server), client("DBSIZE")) == ({b"own": 1000}, 1)
    with mock_primary(client, sized(sound) + encode("RULE", "SET", "a", "TTL", "5x")) as info:
        assert "TTL needs" in info["master_link_down_reason"]
        assert ttls(server) == {b"a": 5000}
