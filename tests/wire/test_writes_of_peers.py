"""Writes that one kind of server takes and another does not must still cross a link or a log."""

import random
import shlex
import shutil

import pytest

from tests.contents import replicated_contents
from tests.harness import Client, Error, Server, Start
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

LOGGED = (*NO_SYNC_DELAY, "--appendonly", "yes", "--appendfsync", "always")

# Each is taken by at least one peer, and passed on in a form that some other would refuse.
ODD_WRITES = """
    HSET h a 1 b 2 c 3
    HEXPIRE h 1000 FIELDS 2 a b
    HEXPIRE h 2000 XX GT FIELDS 1 a
    HEXPIRE h 500 XX LT FIELDS 1 b
    HEXPIREAT h 253402300799 FIELDS 1 c
    HINCRBY h c 1
    HPERSIST h ANY 1 b
    HGETDEL h ANY 1 b
    HSETEX h KEEPTTL KEEPTTL FIELDS 1 a 5
    HSETEX h PXAT 4102444800000 PXAT 4102444800001 FIELDS 1 d 6
    MSETEX 1 m v PXAT 4102444800000 PXAT 4102444800001
    ZADD z 0x10 a -0X1p3 b 1 c
    ZADD z GT CH 0x20 a 0x0 c
    ZINCRBY z 0x10 c
    ZUNIONSTORE weighted 1 z WEIGHTS 0x2
    ZUNIONSTORE counted 2 z weighted AGGREGATE COUNT
    ZRANGESTORE part z " 0" (0x30 BYSCORE
    ZREMRANGEBYSCORE weighted (0x10 0x30
    GEOADD g 0x1 1 a 2 2 b 9 9 c
    GEOADD g 1 1 a 2 2 b 9 9 c
    GEOSEARCHSTORE inside g BYPOLYGON 3 0 0 5 0 0 5 STOREDIST
    GEOSEARCHSTORE near g FROMLONLAT 0x1 1 BYRADIUS 0x100 km
    RPUSH l 1 2 3
    MSET empty1 "" empty2 " -3" hex1 0x10
    SORT l BY empty* STORE by-empty
    SORT l BY hex* STORE by-hex
    LREM l -9223372036854775808 2
    XADD x MAXLEN ~ 1 LIMIT 10 1-1 f v
    SET lock ann
    DELIFEQ lock ann
    FUNCTION LOAD "#!lua name=nested\\nredis.register_function('f', function() return [[a[[b]] end)"
    FUNCTION LOAD "#!lua name=valkey\\nlocal v = server.VALKEY_VERSION_NUM + #server.VALKEY_VERSION server.register_function('g', function() return v end)"
"""

NEWER_WRITES = """
    RPUSH from a b c d e
    PEXPIREAT from 4102444800000
    LMOVEM from to LEFT LEFT COUNT 2 OBO
    BLMOVEM from from RIGHT RIGHT 0 EXACTLY 3 OBO
    ZADD zfrom -inf a 0.1 b 3 c inf d
    ZMOVE zfrom zto BYSCORE -inf 1
    BZMOVE zfrom zto MAX 0
    ZMOVEMEMBER zfrom zto NX MEMBERS 1 c
    SADDEX s MNX MEMBERS 2 a b
    SET k old
    MOVE k 1 REPLACE
    SET k new IFNE old
    MOVE k 1 REPLACE
    MULTI
    INCR n
    EXEC NX k XX s
"""


def write(server: Server, lines: str) -> list[object]:
    with server.connect() as client:
        return [
            client(*(word.replace("\\n", "\n") for word in shlex.split(line)))
            for line in lines.strip().split("\n")
        ]


def contents(server: Server) -> dict[object, object]:
    """Each server describes a stream in its own way, and lists libraries in its own order."""
    found = replicated_contents(server)
    with server.connect() as client:
        found["libraries"] = sorted(client("FUNCTION", "LIST", "WITHCODE"))
        found["db0", b"x"] = client("XRANGE", "x", "-", "+")
    return found


def check_that_odd_writes_arrive(peer: Server, replica: Server, heir: Server) -> None:
    """By a link to `replica`, and by the peer's log to `heir`."""
    follow(replica, peer)
    write(peer, ODD_WRITES)
    assert peer.connect()("RESTORE-ASKING", "moved", 0, peer.connect()("DUMP", "l")) == "OK"
    catch_up(replica, peer)
    assert contents(replica) == contents(peer)
    assert peer.connect().info("stats")["sync_full"] == "1"

    heir.stop()
    shutil.rmtree(heir.directory / "appendonlydir")
    shutil.copytree(peer.directory / "appendonlydir", heir.directory / "appendonlydir")
    heir.start()
    assert contents(heir) == contents(peer)


def test_a_peers_odd_writes_arrive(start_server: Start, start_peer: Start) -> None:
    check_that_odd_writes_arrive(start_peer(*LOGGED), start_server(), start_server(*LOGGED))


def test_the_odd_writes_of_redis_7_arrive(start_server: Start, start_redis_7: Start) -> None:
    check_that_odd_writes_arrive(start_redis_7(*LOGGED), start_server(), start_server(*LOGGED))


def check_that_a_peer_follows(ebb: Server, peer: Server, lines: str) -> None:
    follow(peer, ebb)
    # Of the peers, only Valkey could load a library that asks for its version.
    replies = write(ebb, "\n".join(line for line in lines.split("\n") if "VALKEY" not in line))
    assert lines == ODD_WRITES or not any(isinstance(reply, Error) for reply in replies)
    catch_up(peer, ebb)
    assert contents(peer) == contents(ebb)
    assert peer.connect().info("stats")["unexpected_error_replies"] == "0"
    assert ebb.connect().info("stats")["sync_full"] == "1"


@pytest.mark.parametrize("lines", [ODD_WRITES, NEWER_WRITES], ids=["odd", "newer"])
def test_a_peer_follows_writes_that_it_would_refuse(
    start_server: Start, start_peer: Start, lines: str
) -> None:
    check_that_a_peer_follows(start_server(*NO_SYNC_DELAY), start_peer(), lines)


def test_redis_7_follows_newer_writes(start_server: Start, start_redis_7: Start) -> None:
    check_that_a_peer_follows(start_server(*NO_SYNC_DELAY), start_redis_7(), NEWER_WRITES)


def test_a_time_that_a_peer_restated_only_in_part_is_read_as_its_last(
    start_server: Start, start_peer: Start
) -> None:
    peer, ebb = start_peer(*NO_SYNC_DELAY), start_server()
    follow(ebb, peer)
    peer.connect()("MSETEX", 1, "k", "v", "EX", 100, "EX", 2000)
    peer.connect()("HSETEX", "h", "EX", 100, "EX", 2000, "FIELDS", 1, "f", "v")
    catch_up(ebb, peer)
    assert contents(ebb) == contents(peer)
    assert peer.connect().info("stats")["sync_full"] == "1"


def test_polygons_hold_the_places_that_valkeys_do(client: Client, start_peer: Start) -> None:
    peer, chance = start_peer().connect(), random.Random(1)
    if "valkey_version" not in peer.info():
        pytest.skip("Redis has no polygons")

    for longitude, latitude, spread in [(13, 38, 0.01), (-58, -34, 2), (0, 0, 40), (170, 75, 9)]:

        def point(around=(longitude, latitude), spread=spread):
            return [degrees + chance.uniform(-spread, spread) for degrees in around]

        places = [word for name in range(200) for word in (*point(), name)]
        commands = [["DEL", "g"], ["GEOADD", "g", *places]]
        for count in range(3, 23):
            vertices = [degrees for _ in range(count) for degrees in point()]
            commands.append(["GEOSEARCH", "g", "BYPOLYGON", count, *vertices, "ASC", "WITHDIST"])
        assert client.pipeline(commands) == peer.pipeline(commands)
