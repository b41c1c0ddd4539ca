"""Moving in from Redis or Valkey, and back out."""

import random

from tests.differential.family import Generator, load_families
from tests.harness import wait_until
from tests.harness.replication import NO_SYNC_DELAY, catch_up, contents, follow

FAMILIES = "strings counters expiry keys lists sets sorted_sets bitmaps transactions"


def write_at_random(server, seed):
    chance, families = random.Random(seed), load_families()
    client = server.connect()
    for name in FAMILIES.split():
        for step in Generator(families[name], [families["hashes"]]).round(chance)[:100]:
            client.pipeline(step.commands)
    client.pipeline([("XADD", "stream", "*", "a", seed), ("SET", "lasting", seed, "EX", 1000)])


def same_contents(first, second):
    return contents(first, member_deadlines=False) == contents(second, member_deadlines=False)


def test_moving_in_and_back_out_loses_nothing(start_server, start_peer):
    ebb, peer = start_server(*NO_SYNC_DELAY), start_peer(*NO_SYNC_DELAY)
    write_at_random(peer, 1)
    follow(ebb, peer)
    write_at_random(peer, 2)
    catch_up(ebb, peer)
    assert same_contents(ebb, peer)
    assert peer.connect().info("stats")["sync_full"] == "1"

    for old, new in ((peer, ebb), (ebb, peer)):
        assert old.connect()("FAILOVER") == "OK"
        wait_until(lambda old=old: old.connect().info().get("master_link_status") == "up")
        assert new.connect().info("stats")["sync_partial_ok"] == "1"
        write_at_random(new, 3)
        new.connect()("SET", "last", new.port)
        wait_until(lambda old=old, new=new: old.connect()("GET", "last") == b"%d" % new.port)
        assert same_contents(old, new)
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
