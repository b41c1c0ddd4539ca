"""Ebb at both ends of the link."""

import random
import time

import pytest

from tests.contents import replicated_contents as contents
from tests.differential.family import Generator, load_families
from tests.harness import Error, encode, wait_until
from tests.harness.persistence import snapshot_of
from tests.harness.replication import (
    NO_SYNC_DELAY,
    catch_up,
    follow,
    frozen,
    mock_primary,
    sized,
    syncs,
)


@pytest.fixture
def primary(start_server):
    return start_server(*NO_SYNC_DELAY)


@pytest.fixture
def replica(start_server, primary):
    server = start_server(*NO_SYNC_DELAY)
    follow(server, primary)
    return server


def code(reply):
    return reply.text.split()[0] if isinstance(reply, Error) else reply


@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_a_full_sync_replaces_everything(start_server, diskless):
    primary = start_server(*NO_SYNC_DELAY, "--repl-diskless-sync", diskless)
    client = primary.connect()
    library = "#!lua name=l\nredis.register_function{function_name='f', flags={'no-writes'},"
    client("FUNCTION", "LOAD", library + "callback=function() return 7 end}")
    client("SET", "big", random.randbytes(3 << 20), "EX", 1000)
    assert client("SADDEX", "set", 1000, "a") == 1
    client("BF.ADD", "filter", "a")
    replica = start_server()
    replica.connect().pipeline([("SELECT", 3), ("SET", "old", 1)])

    follow(replica, primary)
    assert contents(replica) == contents(primary)
    assert replica.connect()("FCALL", "f", 0) == 7
    assert list(primary.directory.iterdir()) == []


def test_a_replica_refuses_writes_but_passes_messages_on(primary, replica):
    client, listener = replica.connect(), replica.connect()
    assert code(client("SET", "k", 1)) == "READONLY"
    assert code(client("EVAL", "return redis.call('SET', 'k', 1)", 0)) == "READONLY"
    assert client("ROLE")[:4] == [b"slave", b"127.0.0.1", primary.port, b"connected"]
    listener("SUBSCRIBE", "news")
    primary.connect()("PUBLISH", "news", "far")
    assert listener.read()[2] == b"far"
    assert client("PUBLISH", "news", "near") == 1


def test_the_error_of_a_reader_that_a_write_wakes_is_not_taken_for_the_primarys(primary, replica):
    reader, client = replica.connect(), replica.connect()
    reader.send("XREAD", "BLOCK", 0, "STREAMS", "a", "b", "$", "$")
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")
    primary.connect().pipeline([("SET", "a", 1), ("XADD", "b", "*", "f", 1), ("SET", "c", 1)])
    assert code(reader.read()) == "WRONGTYPE"
    wait_until(lambda: client("EXISTS", "c"))
    assert syncs(primary) == (1, 0)


def test_counting_on_a_replica_changes_nothing(primary, replica):
    primary.connect()("PFADD", "visitors", "a", "b")
    catch_up(replica, primary)
    assert replica.connect()("PFCOUNT", "visitors") == 2
    assert contents(replica) == contents(primary)


def test_a_replica_hides_the_dead_and_buries_them_once_promoted(primary, replica):
    writer, client = primary.connect(), replica.connect()
    writer("SET", "lasting", 1, "EX", 1000)
    deadline = writer("PEXPIRETIME", "lasting")
    writer("HSET", "hash", "brief", 1, "lasting", 1)
    dying = [("SET", "brief", 1, "PX", 200), ("HPEXPIRE", "hash", 200, "FIELDS", 1, "brief")]
    writer.pipeline([("MULTI",), *dying, ("CLIENT", "PAUSE", 60_000, "WRITE"), ("EXEC",)])
    catch_up(replica, primary)

    wait_until(lambda: client("GET", "brief") is None)
    assert client("HKEYS", "hash") == [b"lasting"]
    assert client("DBSIZE") == 3
    client("REPLICAOF", "NO", "ONE")
    wait_until(lambda: client("DBSIZE") == 2)
    assert client("PEXPIRETIME", "lasting") == deadline


def test_wait_counts_only_replicas_that_have_the_write(primary, replica):
    client = primary.connect()
    assert client.pipeline([("SET", "k", 1), ("WAIT", 1, 0)]) == ["OK", 1]
    assert replica.connect()("GET", "k") == b"1"
    with frozen(replica):
        assert client.pipeline([("SET", "k", 2), ("WAIT", 1, 50)]) == ["OK", 0]
    assert client("WAIT", 1, 0) == 1


def test_waitaof_counts_only_logs_that_have_the_write(primary, replica):
    client = primary.connect()
    assert code(client("WAITAOF", 1, 0, 0)) == "ERR"
    client("CONFIG", "SET", "appendonly", "yes")
    assert client.pipeline([("SET", "k", 1), ("WAITAOF", 1, 0, 0)]) == ["OK", [1, 0]]
    assert client("WAITAOF", 0, 1, 50) == [1, 0]
    replica.connect()("CONFIG", "SET", "appendonly", "yes", "appendfsync", "always")
    assert client.pipeline([("SET", "k", 2), ("WAITAOF", 1, 1, 0)]) == ["OK", [1, 1]]

    replica.kill()
    replica.flags = ["--appendonly", "yes"]
    replica.start()
    assert replica.connect()("GET", "k") == b"2"


def test_waitaof_fails_when_the_log_that_it_waits_for_is_turned_off(start_server):
    server = start_server("--appendonly", "yes", "--appendfsync", "no")
    waiter, operator = server.connect(), server.connect()
    waiter("SET", "k", 1)
    waiter.send("WAITAOF", 1, 1, 0)
    wait_until(lambda: operator.info("clients")["blocked_clients"] == "1")
    operator("CONFIG", "SET", "appendonly", "no")
    assert "appendonly is disabled" in waiter.read().text


def test_failover_trades_places_without_a_full_sync(start_server, primary, replica):
    other = start_server()
    follow(other, primary)
    client, blocked = primary.connect(), primary.connect()
    blocked.send("BLPOP", "queue", 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")
    failover = ("FAILOVER", "TO", "127.0.0.1", replica.port)
    replies = client.pipeline([("SET", "k", 1), failover, ("SET", "k", 2)])
    assert list(map(code, replies)) == ["OK", "OK", "READONLY"]
    assert code(blocked.read()) == "UNBLOCKED"

    assert replica.connect()("INCR", "k") == 2
    catch_up(other, replica)
    assert contents(other) == contents(primary) == contents(replica)
    assert (syncs(replica), syncs(primary)[0]) == ((0, 1), 2)


def test_a_failover_that_times_out_lets_writes_go_on(primary, replica):
    client = primary.connect()
    with frozen(replica):
        replies = client.pipeline([("SET", "k", 1), ("FAILOVER", "TIMEOUT", 50), ("INCR", "k")])
    assert replies == ["OK", "OK", 2]


def test_guards_hold_until_the_password_is_right(start_server):
    primary = start_server(*NO_SYNC_DELAY, "--requirepass", "right", "--min-replicas-to-write", 1)
    flags = "--masterauth", "wrong", "--replica-serve-stale-data", "no"
    replica = start_server("--replicaof", f"localhost {primary.port}", *flags)
    writer, reader = primary.connect(), replica.connect()
    writer("AUTH", "right")
    wait_until(lambda: "WRONGPASS" in reader.info().get("master_link_down_reason", ""))
    assert code(writer("SET", "k", 1)) == "NOREPLICAS"
    assert code(reader("GET", "k")) == code(reader("EVAL", "return 1", 0)) == "MASTERDOWN"

    reader("CONFIG", "SET", "masterauth", "right")
    wait_until(lambda: writer("SET", "k", 1) == "OK")
    wait_until(lambda: reader("GET", "k") == b"1")
    assert "wrong" not in replica.log


def test_a_stalled_replica_is_dropped_and_costs_no_keys(primary, replica):
    client = primary.connect()
    client("CONFIG", "SET", "client-output-buffer-limit", "replica 2mb 0 0")
    client("CONFIG", "SET", "maxmemory", "2mb", "maxmemory-policy", "allkeys-lru")
    with frozen(replica):
        for turn in range(200):
            client("SET", turn % 4, "x" * 200_000)
    stats = client.info()
    assert stats["client_output_buffer_limit_disconnections"] == "1"
    assert stats["evicted_keys"] == "0"
    assert int(stats["repl_backlog_histlen"]) < 2 << 20
    client("SET", "last", 1)
    wait_until(lambda: replica.connect()("GET", "last"))
    assert contents(replica) == contents(primary)


DAMAGE = {
    "closed": lambda sound: sized(sound)[:-20],
    "checksum": lambda sound: sized(sound.replace(b"newer", b"NEWER")),
    "does not end": lambda sound: b"$EOF:%b\r\n%b%b" % (b"a" * 40, sound, b"b" * 40),
    "in place of a snapshot": lambda _: b"$-1\r\n",
}


def test_a_damaged_full_sync_leaves_the_old_data(primary, client):
    primary.connect()("SET", "k", "newer")
    client("SET", "k", "older")
    for reason, damage in DAMAGE.items():
        with mock_primary(client, damage(snapshot_of(primary))) as info:
            assert reason in info["master_link_down_reason"]
            assert client("GET", "k") == b"older"


def test_half_a_transaction_is_neither_run_nor_counted(primary, client):
    whole = encode("SET", "whole", 1)
    stream = whole + encode("MULTI") + encode("SET", "half", 1)
    with mock_primary(client, sized(snapshot_of(primary)) + stream) as info:
        assert int(info["slave_repl_offset"]) == 100 + len(whole)
        assert client("KEYS", "*") == [b"whole"]


def test_a_command_that_fails_here_fails_the_link(primary, client):
    stream = encode("MULTI") + encode("LSET", "none", 0, 0) + encode("EXEC") + encode("SET", 1, 1)
    with mock_primary(client, sized(snapshot_of(primary)) + stream) as info:
        assert "cannot apply" in info["master_link_down_reason"]
        assert (client("DBSIZE"), info["repl_backlog_active"]) == (0, "0")


DATA_FAMILIES = "strings counters expiry keys lists hashes sets sorted_sets streams transactions"
BRIEF_LIVES = [
    "SET brief 1 PX {ms}",
    "PEXPIRE k1 {ms}",
    "INCR brief",
    "HSETEX brief:hash PX {ms} FIELDS 1 {ms} v",
    "SADD brief:set {ms} {ms}0",
    "SPEXPIRE brief:set {ms} MEMBERS 1 {ms}",
    "ZADD brief:zset 1 {ms}",
    "ZPEXPIRE brief:zset {ms} MEMBERS 1 {ms}",
    "SPOP brief:set",
    "SUNIONSTORE k2 brief:set",
]
LONGEST_LIFE_MS = 20


def test_random_writes_and_broken_links_leave_a_chain_equal(start_server, primary, replica):
    chained = start_server()
    follow(chained, replica)
    chance, families = random.Random(7), load_families()
    writer = primary.connect()
    cuts = [
        (primary.connect(), "replica"),
        (replica.connect(), "master"),
        (replica.connect(), "replica"),
        (chained.connect(), "master"),
    ]
    for turn, name in enumerate(DATA_FAMILIES.split()):
        for step in Generator(families[name], families.values()).round(chance):
            life = chance.choice(BRIEF_LIVES).format(ms=chance.randint(1, LONGEST_LIFE_MS))
            writer.pipeline([*step.commands, life.split()])
            if chance.random() < 0.02:
                cutter, kind = chance.choice(cuts)
                cutter("CLIENT", "KILL", "TYPE", kind)
        if turn % 4 == 3:
            # In one step, or the replica may be back before the backlog is overrun.
            cut = "CLIENT", "KILL", "TYPE", "replica"
            overrun = "SET", "past-the-backlog", "x" * (2 << 20)
            writer.pipeline([("MULTI",), cut, overrun, ("EXEC",)])
            writer("DEL", "past-the-backlog")
        time.sleep(2 * LONGEST_LIFE_MS / 1000)
        catch_up(replica, primary)
        catch_up(chained, primary)
        assert contents(primary) == contents(replica) == contents(chained), name
    full, partial = syncs(primary)
    assert full > 1
    assert partial > 0
    assert "cannot apply" not in replica.log + chained.log
