"""Rules, the feed and locks across restarts and failovers."""

import time

import pytest

from tests.harness import wait_until
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow


def test_rules_come_from_the_file_and_flags_and_survive_a_rewrite(start_server, tmp_path):
    config = tmp_path / "ebb.conf"
    config.write_text('rule session: ttl 30m sliding\nrule "" maxttl 7d\nrule old: protect\n')
    server = start_server("--rule", "order:", "feed", "dead", "maxlen", 9, config=config)
    client = server.connect()
    assert client("RULE", "DEL", "old:") == 1
    assert client("RULE", "SET", b'a "b"\n\xff', "JITTER", 0) == "OK"
    assert client("CONFIG", "REWRITE") == "OK"
    rules = client("RULE", "LIST")
    assert [rule[1] for rule in rules] == [b"", b'a "b"\n\xff', b"order:", b"session:"]
    server.flags = []
    server.restart()
    assert server.connect()("RULE", "LIST") == rules


@pytest.fixture(params=["snapshot", "log"])
def durable(request, start_server):
    flags = ("--appendonly", "yes") if request.param == "log" else ()
    return start_server("--rule", "k", "feed", "dead", *flags, persistent=not flags)


def test_a_key_that_came_due_during_downtime_is_fed_once_and_can_be_restored(durable):
    client = durable.connect()
    client.pipeline([("RPUSH", "k", "a", "b"), ("PEXPIRE", "k", 300)])
    durable.stop()
    time.sleep(0.3)
    durable.start()
    wait_until(lambda: durable.connect()("EXISTS", "dead"))
    durable.restart()
    client = durable.connect()
    ((_, fields),) = client("XRANGE", "dead", "-", "+")
    assert list(fields[::2]) == [b"key", b"type", b"reason", b"deadline", b"dump"]
    assert client("RESTORE", "copy", 0, fields[-1]) == "OK"
    assert list(client("LRANGE", "copy", 0, -1)) == [b"a", b"b"]


def test_a_lock_keeps_its_token_and_its_place_through_a_restart(durable):
    token = durable.connect()("LOCK", "job \n", "ann", 600_000)
    durable.restart()
    client = durable.connect()
    client("CONFIG", "SET", "maxmemory", 1, "maxmemory-policy", "allkeys-lru")
    assert client("GET", "job \n") == b"ann"
    client("CONFIG", "SET", "maxmemory", 0)
    assert client("LOCK", "job \n", "ann", 600_000) == token
    assert client("LOCK", "other", "ann", 600_000) > token


def fail_over(old, new):
    assert old.connect()("FAILOVER") == "OK"
    catch_up(old, new)


def test_a_failover_keeps_locks_and_ends_leases(start_server):
    first, second = start_server(*NO_SYNC_DELAY), start_server()
    here, there = first.connect(), second.connect()
    synced = here("LOCK", "synced", "ann", 600_000)
    follow(second, first)
    streamed = here("LOCK", "streamed", "ann", 600_000)
    _, lease = here("GETLEASE", "row", 600_000)

    fail_over(first, second)
    assert there("LOCK", "synced", "ann", 600_000) == synced
    assert there("LOCK", "streamed", "ann", 600_000) == streamed
    there("DEL", "row")
    fail_over(second, first)
    assert here("SETLEASE", "row", lease, "stale") is None
