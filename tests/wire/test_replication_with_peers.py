"""Moving in from Redis or Valkey, and back out."""

import random

from tests.contents import replicated_contents
from tests.differential.family import Generator, load_families
from tests.harness import wait_until
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

FAMILIES = "strings counters expiry keys lists sets sorted_sets bitmaps transactions"


def write_at_random(server, seed):
    chance, families = random.Random(seed), load_families()
    client = server.connect()
    for name in FAMILIES.split():
        for step in Generator(families[name], [families["hashes"]]).round(chance)[:100]:
            client.pipeline(step.commands)
    client("SELECT", 0)
    client.pipeline([("XADD", "stream", "*", "a", seed), ("SET", "lasting", seed, "EX", 1000)])


def contents(server):
    """Valkey describes a stream with fewer fields, so only that one's entries count."""
    found = replicated_contents(server)
    with server.connect() as client:
        return found | {("db0", b"stream"): client("XRANGE", "stream", "-", "+")}


def test_moving_in_and_back_out_loses_nothing(start_server, start_peer):
    ebb, peer = start_server(*NO_SYNC_DELAY), start_peer(*NO_SYNC_DELAY)
    write_at_random(peer, 1)
    follow(ebb, peer)
    write_at_random(peer, 2)
    catch_up(ebb, peer)
    assert contents(ebb) == contents(peer)
    assert peer.connect().info("stats")["sync_full"] == "1"

    for old, new in ((peer, ebb), (ebb, peer)):
        assert old.connect()("FAILOVER") == "OK"
        wait_until(lambda old=old: old.connect().info().get("master_link_status") == "up")
        assert new.connect().info("stats")["sync_partial_ok"] == "1"
        write_at_random(new, 3)
        new.connect()("SET", "last", new.port)
        wait_until(lambda old=old, new=new: old.connect()("GET", "last") == b"%d" % new.port)
        assert contents(old) == contents(new)
    assert peer.connect().info("stats")["unexpected_error_replies"] == "0"


def test_a_peer_is_cut_off_at_what_only_ebb_has(start_server, start_peer):
    ebb, peer = start_server(*NO_SYNC_DELAY), start_peer()
    writer, reader = ebb.connect(), peer.connect()
    writer("SADD", "set", "a")
    follow(peer, ebb)
    assert writer("SEXPIRE", "set", 1000, "MEMBERS", 1, "a") == [1]
    writer("SET", "later", 1)

    wait_until(lambda: "holds data that" in peer.log)
    assert reader.info()["master_link_status"] == "down"
    assert reader("KEYS", "*") == [b"set"]

    writer("DEL", "set")
    wait_until(lambda: reader("KEYS", "*") == [b"later"])


def test_a_peer_follows_what_rules_leases_and_locks_do(start_server, start_peer):
    ebb, peer = start_server(*NO_SYNC_DELAY), start_peer()
    writer = ebb.connect()
    writer("RULE", "SET", "in-the-snapshot", "PROTECT")
    follow(peer, ebb)
    writer("RULE", "SET", "", "TTL", "1h", "JITTER", 50, "FEED", "dead")
    writer("SETLEASE", "filled", writer("GETLEASE", "filled", 60_000)[1], "v")
    writer("SET", "brief", "v", "PX", 1)
    wait_until(lambda: writer("EXISTS", "dead"))
    writer.pipeline([("MULTI",), ("RULE", "SET", "x", "PROTECT"), ("RULE", "DEL", "x"), ("EXEC",)])
    catch_up(peer, ebb)
    assert peer.connect()("XRANGE", "dead", "-", "+") == writer("XRANGE", "dead", "-", "+")
    assert peer.connect()("PEXPIRETIME", "filled") == writer("PEXPIRETIME", "filled") > 0

    writer("LOCK", "job", "ann", 600_000)
    assert writer("WAIT", 1, 0) == 1
    assert peer.connect()("GET", "job") == b"ann"
    assert peer.connect()("PEXPIRETIME", "job") == writer("PEXPIRETIME", "job")
    assert peer.connect().info("stats")["unexpected_error_replies"] == "0"
    # Only a peer whose offset is exactly Ebb's can take over.
    assert writer("FAILOVER") == "OK"
    wait_until(lambda: writer.info().get("master_link_status") == "up")
    assert (
        writer.info("stats")["sync_full"] == peer.connect().info("stats")["sync_partial_ok"] == "1"
    )
