"""What client libraries, frameworks and monitors send when they connect, and what they read."""

import re

import pytest

from tests.harness import Error, Map, wait_until

SETINFO = ["CLIENT SETINFO LIB-NAME lib", "CLIENT SETINFO LIB-VER 1.2.3"]

# Each is sent as one pipeline. A command after "!" is one that Redis refuses too.
HANDSHAKES = {
    "node-redis": [
        "HELLO 3",
        "SELECT 1",
        "CLIENT SETNAME app",
        *SETINFO,
        "!CLIENT MAINT_NOTIFICATIONS ON moving-endpoint-type internal-ip",
        "CLIENT TRACKING ON",
    ],
    "ioredis": ["hello 3", "select 1", "client setname app", *SETINFO, "info"],
    "redis-py": ["CLIENT SETNAME app", *SETINFO, "SELECT 1", "INFO server"],
    "lettuce": ["HELLO 3 AUTH default any SETNAME app", "SELECT 1", *SETINFO],
    "redisson": ["SELECT 1", "CLIENT SETNAME app", "PING"],
    "redis_exporter": [
        "CLIENT SETNAME app",
        "CONFIG GET *",
        "INFO ALL",
        "LATENCY LATEST",
        "SLOWLOG LEN",
        "SLOWLOG GET 1",
    ],
    "stackexchange": [
        "CLIENT SETNAME app",
        "CONFIG GET timeout",
        "!SENTINEL MASTERS",
        "INFO replication",
        "INFO server",
        "!CLUSTER NODES",
        "GET __Booksleeve_TieBreak",
        "ECHO \x00\xff",
    ],
}


@pytest.mark.parametrize("library", HANDSHAKES)
def test_a_handshake_is_answered_as_redis_answers_it(server, client, library):
    lines = HANDSHAKES[library]
    replies = client.pipeline(line.removeprefix("!").split() for line in lines)
    for line, reply in zip(lines, replies, strict=True):
        assert isinstance(reply, Error) == line.startswith("!"), (line, reply)
    assert re.search(rb" addr=127\.0\.0\.1:\d+ .* name=app ", server.connect()("CLIENT", "LIST"))


def test_hello_describes_the_server_in_the_types_that_clients_expect(client):
    reply = client("HELLO", 3)
    assert isinstance(reply, Map)
    fields = dict(zip(reply.items[::2], reply.items[1::2], strict=True))
    assert isinstance(fields[b"id"], int)
    assert fields[b"version"].decode() == client.info()["redis_version"]
    assert [fields[name] for name in (b"proto", b"mode", b"role")] == [3, b"standalone", b"master"]


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("HELLO 4", "NOPROTO "),
        ("CLIENT MAINT_NOTIFICATIONS ON", "ERR unknown subcommand"),
        ("SENTINEL MASTERS", "ERR unknown command"),
        ("RENAME missing other", "ERR no such key"),
        (f"EVALSHA {'0' * 40} 0", "NOSCRIPT "),
    ],
)
def test_an_error_has_the_words_that_clients_look_for(client, command, start):
    assert client(*command.split()).text.startswith(start)


def test_info_passes_the_gates_of_queues_and_sentinel(client):
    info = client.info()
    assert [int(part) for part in info["redis_version"].split(".")] >= [7, 0, 8]
    assert not info.keys() & {"valkey_version", "dragonfly_version"}  # BullMQ changes dialect.
    assert re.fullmatch("[0-9a-f]{40}", info["run_id"])
    assert (info["loading"], info["maxmemory_policy"]) == ("0", "noeviction")
    assert client.info("replication")["role"] == "master"


def test_info_has_what_the_exporter_reads(client):
    client.pipeline([("SET", "a", 1, "EX", 1000), ("SET", "b", 1), ("GET", "a"), ("GET", "c")])
    info = client.info("ALL")
    assert re.match(r"keys=2,expires=1,avg_ttl=\d+", info["db0"])
    assert re.match(r"calls=2,usec=\d+,usec_per_call=", info["cmdstat_get"])
    assert (info["keyspace_hits"], info["keyspace_misses"]) == ("1", "1")
    for name in (
        "expired_keys",
        "evicted_keys",
        "maxmemory",
        "blocked_clients",
        "connected_slaves",
    ):
        assert info[name] == "0", name
    for name in ("used_memory", "used_memory_rss", "connected_clients", "total_net_input_bytes"):
        assert int(info[name]) > 0, name
    assert int(info["uptime_in_seconds"]) >= 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("databases", "16"),
        ("maxmemory", "0"),
        ("maxclients", r"\d+"),
        ("timeout", "0"),
        ("replica-read-only", "yes"),
        ("slave-read-only", "yes"),
        ("notify-keyspace-events", ""),
    ],
)
def test_config_has_the_names_that_clients_read(client, name, value):
    found, given = client("CONFIG", "GET", name)
    assert found.decode() == name
    assert re.fullmatch(value, given.decode())


def test_spring_can_turn_events_on_and_watch_an_empty_key_expire(server, client):
    assert client("CONFIG", "SET", "notify-keyspace-events", "Egx") == "OK"
    assert set(client("CONFIG", "GET", "notify-keyspace-events")[1]) == set(b"Egx")
    listener = server.connect()
    listener("SUBSCRIBE", "__keyevent@0__:expired")
    assert client.pipeline([("APPEND", "k", ""), ("PEXPIRE", "k", 1)]) == [0, 1]
    wait_until(lambda: client("EXISTS", "k") == 0)
    assert listener.read()[2] == b"k"
