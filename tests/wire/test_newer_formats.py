"""What Redis 8.10 and 8.12 and Valkey 9.2 write. None can be installed, so it is made by hand."""

import random

import pytest

from tests.contents import contents
from tests.harness import Client, Server, ServerError, encode, rdb
from tests.harness.rdb import counted, instant, key, length, listpack, strings
from tests.harness.replication import mock_primary, sized

FAR = 4_102_444_800_000
PLAIN = key(0, "plain", strings("v"))
TEMPLATE = b"\xf2" + length(7) + counted("age", "name")
# Two classes: one holds a number and a string, and the other nothing.
METADATA = b"\xf3\x02" + b"KMT1" + b"\x02\x09\x05" + strings("x") + b"\0" + b"KMT2\0"
HASH = ["HSET k age 30 name ann"]
SET = ["SADD k a b 5", f"SPEXPIREAT k {FAR} MEMBERS 1 a", f"SPEXPIREAT k {FAR + 9} MEMBERS 1 5"]
# Each is a type, a value, and the commands that make the same.
SELF_CONTAINED = [
    (29, b"\0" + listpack("age", "name") + listpack(3, 30, "ann"), HASH),
    (29, b"\1" + counted("age", "name") + listpack(3, 30, "ann"), HASH),
    (31, b"\0" + listpack("age", "name") + strings(30, "ann"), HASH),
    (31, b"\1" + counted("age", "name") + strings(30, "ann"), HASH),
    (34, instant(FAR) + listpack("a", FAR, 5, FAR + 9, "b", 0), SET),
    (35, instant(FAR) + b"\3\1" + strings("a") + b"\0" + strings("b") + b"\x0a" + strings(5), SET),
]
OF_TEMPLATE = [(30, listpack(7, 30, "ann"), HASH), (32, length(7) + strings(30, "ann"), HASH)]


def load(server: Server, snapshot: bytes) -> Client:
    server.stop()
    (server.directory / "dump.rdb").write_bytes(snapshot)
    server.start()
    return server.connect()


def refusal_of(server: Server, snapshot: bytes) -> str:
    with pytest.raises(ServerError):
        load(server, snapshot)
    assert [path.read_bytes() for path in server.directory.iterdir()] == [snapshot]
    return server.log.splitlines()[-1]


def made_by(client: Client, commands: list[str]) -> dict[object, object]:
    client.pipeline(line.split() for line in ["FLUSHALL", *commands])
    return contents(client)


def many_keys(codec: str) -> bytes:
    """Several blocks of the codec, and of the reader."""
    noise = random.Random(1)
    keys = [key(0, f"k{n}", strings(noise.randbytes(100) * 5)) for n in range(3000)]
    return rdb.compressed(rdb.snapshot(b"VALKEY081", [*keys, PLAIN]), codec)


@pytest.mark.parametrize("signature", [b"REDIS0015", b"REDIS0099", b"VALKEY081", b"VALKEY999"])
def test_a_later_version_loads_if_all_in_it_is_known(server: Server, signature: bytes) -> None:
    assert load(server, rdb.snapshot(signature, [PLAIN]))("GET", "plain") == b"v"


def test_the_new_types_load_from_a_snapshot(server: Server) -> None:
    server.flags += ["--hash-min-template-entries", "2"]
    for kind, value, commands in SELF_CONTAINED + OF_TEMPLATE:
        wanted = made_by(server.connect(), commands)
        snapshot = rdb.snapshot(b"REDIS0017", [TEMPLATE, key(kind, "k", value)])
        assert contents(load(server, snapshot)) == wanted, kind


def test_the_new_types_are_restored_from_a_payload(client: Client) -> None:
    for kind, value, commands in SELF_CONTAINED:
        wanted = made_by(client, commands)
        assert client("RESTORE", "k", 0, rdb.payload(kind, value, 17), "REPLACE") == "OK"
        assert contents(client) == wanted, kind


def test_a_later_valkeys_field_deadlines_are_read_its_way(client: Client) -> None:
    value = b"\2" + strings("a", 1) + instant(FAR) + strings("b", 2) + instant(-1)
    assert client("RESTORE", "k", 0, rdb.payload(22, value, 81)) == "OK"
    assert client("HPEXPIRETIME", "k", "FIELDS", 2, "a", "b") == [FAR, -1]


def test_a_modules_metadata_is_left_out_and_its_key_kept(server: Server) -> None:
    client = load(server, rdb.snapshot(b"REDIS0015", [b"\xfc" + instant(FAR), METADATA, PLAIN]))
    assert client("PEXPIRETIME", "plain") == FAR
    assert "has metadata that modules attached to keys" in server.log
    assert client("RESTORE", "k", 0, METADATA + rdb.payload(0, strings("w"), 15)) == "OK"
    assert client("GET", "k") == b"w"


def test_valkeys_opcode_243_is_a_migration_of_slots(server: Server) -> None:
    job = b"\xf3" + strings("j" * 40) + b"\1" + length(0) + length(5460)
    assert load(server, rdb.snapshot(b"VALKEY080", [job, PLAIN]))("GET", "plain") == b"v"
    assert "has the state of an unfinished migration" in server.log


@pytest.mark.parametrize(
    ("signature", "record", "words"),
    [
        (b"REDIS0017", key(33, "bits", b""), 'key "bits": Ebb does not have type 33'),
        (b"REDIS0017", key(28, "a", b""), 'key "a": Ebb does not have type 28 (an array)'),
        (b"REDIS0099", key(201, "z", b""), 'key "z": Ebb does not have type 201'),
        (b"REDIS0018", b"\xf0", "Ebb does not have opcode 240"),
        (b"VALKEY081", key(23, "p", b""), 'key "p": Ebb does not have type 23 (a path hash)'),
        (b"VALKEY082", key(25, "h", b""), 'key "h": Ebb does not have type 25'),
        (b"VALKEY081", b"\xf2", "Ebb does not have opcode 242 (a command"),
        (b"VALKEY082", b"\xf1", "Ebb does not have opcode 241"),
        (b"REDIS0015", key(32, "h", b"\x08"), 'key "h": a hash names a template that is not'),
        (b"REDIS0015", TEMPLATE + key(30, "h", listpack(7, 30)), "more or fewer values"),
        (b"REDIS0015", TEMPLATE + TEMPLATE, "a hash template appears twice"),
        (b"REDIS0015", key(31, "h", b"\1" + counted("a", "a") + strings(1, 2)), "appears twice"),
        (b"REDIS0015", key(31, "h", b"\1\0"), "a hash template is malformed"),
        (b"EBBDB0002", b"", "no snapshot of a version that Ebb knows"),
    ],
)
def test_what_cannot_be_loaded_is_named_and_the_file_left_alone(
    server: Server, signature: bytes, record: bytes, words: str
) -> None:
    assert words in refusal_of(server, rdb.snapshot(signature, [PLAIN, record]))


def test_a_payload_of_an_unknown_type_is_refused_by_number(client: Client) -> None:
    client("SET", "k", "v")
    refusal = client("RESTORE", "k", 0, rdb.payload(33, b"", 17), "REPLACE")
    assert refusal.text == "ERR Bad data format: Ebb does not have type 33"
    assert client("GET", "k") == b"v"


@pytest.mark.parametrize("codec", rdb.CODECS)
def test_a_compressed_snapshot_loads_under_the_config_that_made_it(
    server: Server, codec: str
) -> None:
    server.flags += ["--rdbcompression", codec, "--repl-compression", codec]
    client = load(server, many_keys(codec))
    assert client("DBSIZE") == 3001
    assert client("CONFIG", "GET", "rdbcompression")[1] == b"yes"


@pytest.mark.parametrize("codec", rdb.CODECS)
def test_a_damaged_frame_is_refused(server: Server, codec: str) -> None:
    plain = rdb.snapshot(b"VALKEY081", [PLAIN])
    sound = rdb.compressed(plain, codec)
    assert "frame is damaged" in refusal_of(server, sound[:-1] + bytes([sound[-1] ^ 1]))
    assert "ends too soon" in refusal_of(server, sound[:-1])
    assert "goes on after" in refusal_of(server, rdb.compressed(plain + b"x", codec))
    assert "codec 3" in refusal_of(server, sound[:4] + b"\3" + sound[5:])


@pytest.mark.parametrize("codec", rdb.CODECS)
def test_a_log_goes_on_from_a_compressed_base(server: Server, codec: str) -> None:
    server.stop()
    (server.directory / "appendonly.aof").write_bytes(many_keys(codec) + encode("DEL", "k1"))
    server.flags += ["--appendonly", "yes"]
    server.start()
    assert server.connect()("DEL", "k2") == 1
    server.restart()
    assert server.connect()("DBSIZE") == 2999


@pytest.mark.parametrize("has_size", [True, False])
@pytest.mark.parametrize("codec", rdb.CODECS)
def test_a_full_sync_may_be_compressed(client: Client, codec: str, has_size: bool) -> None:
    snapshot, mark = many_keys(codec), b"m" * 40
    framed = sized(snapshot) if has_size else b"$EOF:%b\r\n%b%b" % (mark, snapshot, mark)
    # Redis 8.10 passes on HIMPORT SET in this form.
    imported = encode("RESTORE", "k", 0, rdb.payload(*SELF_CONTAINED[0][:2], 15), "REPLACE")
    with mock_primary(client, framed + imported):
        assert client("HGET", "k", "name") == b"ann"
        assert client("DBSIZE") == 3002
