"""Ebb writes the oldest format that it can, so that Debian's Redis 7.0 can move in and back."""

import random
import shutil
import struct

import pytest

from tests.contents import contents
from tests.harness import Client, Error, Server, Start, rdb, wait_until
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

DEBUGGED = ("--enable-debug-command", "yes")
LIBRARY = "#!lua name=lib\nredis.register_function('seven', function() return 7 end)"
STREAM = ["XADD k 1-1 f v", "XADD k 2-1 f v", "XGROUP CREATE k g 0"]
READ = [*STREAM, "XREADGROUP GROUP g ann STREAMS k >"]


def run(client: Client, lines: list[str]) -> None:
    replies = client.pipeline(line.split() for line in lines)
    assert not [reply for reply in replies if isinstance(reply, Error)]


def fill(server: Server, prefix: str) -> None:
    """Each type, small and large. The scores are ones that every version of Redis hashes alike."""
    lines = []
    for size in (3, 600):
        name = f"{prefix}:{size}"
        lines += [f"SELECT {size % 7}", f"SET {name}:text {'x' * size} EX 9000"]
        for n in range(size):
            lines += [f"RPUSH {name}:list {n} e{n}", f"HSET {name}:hash f{n} {n}"]
            lines += [f"SADD {name}:integers {n}", f"SADD {name}:set m{n}"]
            lines += [f"ZADD {name}:zset {n / 4} m{n}", f"XADD {name}:stream * f {n}"]
            lines += [f"PFADD {name}:counter {n}", f"INCRBYFLOAT {name}:float 0.5"]
        lines += [f"XTRIM {name}:stream MAXLEN {size - 1}", f"XGROUP CREATE {name}:stream g 0"]
        lines += [f"XREADGROUP GROUP g ann COUNT 2 STREAMS {name}:stream >"]
        lines += [f"PEXPIRE {name}:hash 9000000 NX", f"SPOP {name}:set"]
        lines += [f"LMPOP 1 {name}:list LEFT", f"COPY {name}:zset {name}:copy"]
    with server.connect() as client:
        run(client, lines)
        assert client("FUNCTION", "LOAD", "REPLACE", LIBRARY) == b"lib"


def summary(server: Server) -> tuple[object, ...]:
    """The digest, and what it leaves out."""
    with server.connect() as client:
        digest = client("DEBUG", "DIGEST")
        client("SELECT", 3)
        streams = sorted(client("KEYS", "*:stream"))
        pending = [client("XPENDING", name, "g") for name in streams]
        deadlines = {name: client("PEXPIRETIME", name) for name in client("KEYS", "*")}
        return digest, pending, deadlines, len(client("FUNCTION", "LIST"))


def copy_files(source: Server, target: Server) -> None:
    source.stop()
    target.stop()
    shutil.rmtree(target.directory)
    shutil.copytree(source.directory, target.directory)
    target.start()


@pytest.mark.parametrize("logged", ["yes", "no"])
def test_redis_7_moves_in_and_back_by_files(
    start_server: Start, start_redis_7: Start, logged: str
) -> None:
    flags = ("--appendonly", logged, "--save", "3600 1")
    old, ebb = start_redis_7(*flags), start_server(*DEBUGGED, *flags)
    fill(old, "old")
    before = summary(old)
    copy_files(old, ebb)
    assert summary(ebb) == before

    fill(ebb, "new")
    after = summary(ebb)
    copy_files(ebb, old)
    assert summary(old) == after != before


def test_redis_7_moves_in_and_back_by_replication(
    start_server: Start, start_redis_7: Start
) -> None:
    old, ebb = start_redis_7(*NO_SYNC_DELAY), start_server(*DEBUGGED, *NO_SYNC_DELAY)
    fill(old, "synced")
    follow(ebb, old)
    fill(old, "streamed")
    catch_up(ebb, old)
    assert summary(ebb) == summary(old)

    assert old.connect()("FAILOVER") == "OK"
    wait_until(lambda: old.connect().info().get("master_link_status") == "up")
    fresh = start_redis_7()
    follow(fresh, ebb)
    fill(ebb, "new")
    # Redis 7.0 could not read this payload as it is.
    listpack_set = rdb.payload(20, rdb.listpack("a", "b"), 11)
    assert ebb.connect()("RESTORE", "restored", 0, listpack_set) == "OK"
    for replica in (old, fresh):
        catch_up(replica, ebb)
        assert summary(replica) == summary(ebb)
        assert replica.connect().info("stats")["unexpected_error_replies"] == "0"

    assert ebb.connect()("FAILOVER", "TO", "127.0.0.1", old.port) == "OK"
    wait_until(lambda: ebb.connect().info().get("master_link_status") == "up")
    assert summary(old) == summary(ebb)


def test_migrate_moves_keys_to_redis_7(start_server: Start, start_redis_7: Start) -> None:
    old, ebb = start_redis_7(), start_server(*DEBUGGED)
    fill(ebb, "key")
    client, theirs = ebb.connect(), old.connect()
    for each in (client, theirs):
        each("SELECT", 3)
    names = client("KEYS", "*")
    digests = client("DEBUG", "DIGEST-VALUE", *names)
    assert client("MIGRATE", "127.0.0.1", old.port, "", 3, 30_000, "KEYS", *names) == "OK"
    assert theirs("DEBUG", "DIGEST-VALUE", *names) == digests
    assert theirs("FUNCTION", "RESTORE", client("FUNCTION", "DUMP")) == "OK"


@pytest.mark.parametrize(
    ("lines", "signature"),
    [
        (["SET k v EX 1000", "HSET h f v", "SADD s a", "ZADD z 1 a", "RPUSH l a"], b"REDIS0009"),
        (READ, b"REDIS0009"),
        (["XADD k 1-1 f v", "XTRIM k MAXLEN 0"], b"REDIS0010"),
        ([*STREAM, "XDEL k 2-1", "XSETID k 2-1 ENTRIESADDED 1"], b"REDIS0010"),
        ([*STREAM, "XGROUP SETID k g $ ENTRIESREAD 1"], b"REDIS0010"),
        ([*READ, "XGROUP CREATECONSUMER k g bob"], b"REDIS0011"),
        (["HSETEX k EX 1000 FIELDS 1 f v"], b"REDIS0012"),
        ([*READ, "XNACK k g FAIL IDS 1 1-1"], b"REDIS0014"),
        (["SADD k a", "SEXPIRE k 1000 MEMBERS 1 a"], b"REDIS0017"),
        (["ZADD k 1 a", "ZEXPIRE k 1000 MEMBERS 1 a"], b"EBBDB0001"),
    ],
)
def test_the_oldest_version_that_loses_nothing_is_written(
    start_server: Start, lines: list[str], signature: bytes
) -> None:
    server = start_server(*DEBUGGED)
    client = server.connect()
    run(client, lines)
    wanted = contents(client)
    assert client("DEBUG", "RELOAD") == "OK"
    assert contents(client) == wanted
    assert (server.directory / "dump.rdb").read_bytes().startswith(signature)
    version = 0xEB01 if signature == b"EBBDB0001" else int(signature[5:])
    assert rdb.version_of(client("DUMP", "k")) == version


def test_a_library_needs_version_10(server: Server, client: Client) -> None:
    client.pipeline([("FUNCTION", "LOAD", LIBRARY), ("SAVE",)])
    assert (server.directory / "dump.rdb").read_bytes().startswith(b"REDIS0010")


def test_the_groups_of_an_old_stream_have_read_what_a_peer_infers(
    server: Server, start_peer: Start
) -> None:
    entries = rdb.listpack(3, 0, 1, "f", 0, *[n for ms in range(3) for n in (2, ms, 0, "v", 4)])
    positions = [0, 5, 6, 7, 9]
    groups = b"".join(rdb.strings(f"g{ms}") + bytes([ms, 0, 0, 0]) for ms in positions)
    stream = b"\1" + rdb.strings(struct.pack(">QQ", 5, 0)) + entries + bytes([3, 7, 0, 5]) + groups

    def groups_on(client: Client) -> object:
        assert client("RESTORE", "k", 0, rdb.payload(15, stream, 9)) == "OK"
        return client("XINFO", "GROUPS", "k")

    peer = start_peer(*DEBUGGED).connect()
    peer("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)
    assert groups_on(server.connect()) == groups_on(peer)


def test_digests_equal_a_peers_for_any_score(start_server: Start, start_peer: Start) -> None:
    chance = random.Random(1)
    scores = [sign * 10.0**power for power in range(-323, 309) for sign in (1, -1.5)]
    scores += [2.0**power for power in range(-1074, 1024)] + [0, float("inf"), float("-inf")]
    scores += [round(chance.uniform(1.7e9, 1.9e9), 6) for _ in range(5000)]
    scores += [chance.random() * 10 ** chance.randint(-30, 30) for _ in range(5000)]
    commands = [("ZADD", n // 100, score, n) for n, score in enumerate(scores)]
    ebb, peer = start_server(*DEBUGGED).connect(), start_peer(*DEBUGGED).connect()
    assert ebb.pipeline(commands) == peer.pipeline(commands) == [1] * len(scores)
    assert ebb("DEBUG", "DIGEST") == peer("DEBUG", "DIGEST")
