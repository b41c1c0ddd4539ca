"""DEBUG, and the answers by which tools and test suites find out what a server is."""

import pytest

from tests.harness import Error
from tests.harness.server import wait_until

DEBUG = ("--enable-debug-command", "yes")
ZEROS = "0" * 40
DATA = [
    "SET text hello EX 1000",
    "RPUSH list a 1 b",
    "SADD integers 3 1 2",
    "ZADD scores 1.5 a inf b",
    "HSET hash a 1 b two",
    "XADD stream 1-1 a b c d",
    "SELECT 3",
    "DEBUG POPULATE 20 filler 12",
]


def library(name):
    return f"#!lua name={name}\nredis.register_function('{name}', function() return 1 end)"


@pytest.fixture
def server(start_server):
    return start_server(*DEBUG)


def test_digests_equal_a_peers(client, start_peer):
    peer = start_peer(*DEBUG).connect()
    for each in client, peer:
        each.pipeline(line.split() for line in DATA)
    assert client("DEBUG", "DIGEST") == peer("DEBUG", "DIGEST") != ZEROS
    question = ("DEBUG", "DIGEST-VALUE", "filler:1", "absent")
    assert client(*question) == peer(*question)


def test_a_digest_follows_the_data_but_not_its_encoding(client):
    assert client("DEBUG", "DIGEST") == ZEROS
    client.pipeline(line.split() for line in DATA)
    digest = client("DEBUG", "DIGEST")
    client("CONFIG", "SET", "hash-max-listpack-entries", 0, "set-max-intset-entries", 0)
    assert client("DEBUG", "RELOAD") == "OK"
    assert client("DEBUG", "DIGEST") == digest
    client("EXPIRE", "filler:0", 1000)
    assert client("DEBUG", "DIGEST") != digest


def test_populated_keys_spare_others_and_reach_the_log(start_server):
    client = start_server(*DEBUG, "--appendonly", "yes").connect()
    client("SET", "key:0", "mine")
    assert client("DEBUG", "POPULATE", 3) == "OK"
    wait_until(lambda: client.info("persistence")["aof_rewrite_in_progress"] == "0")
    assert client("DEBUG", "LOADAOF") == "OK"
    assert client("MGET", "key:0", "key:2", "key:3") == [b"mine", b"value:2", None]
    assert client("DEBUG", "HTSTATS", 0).endswith(b"number of elements: 3\n")


def test_a_reload_can_merge_with_what_is_there(client):
    client("SET", "both", "saved")
    client("FUNCTION", "LOAD", library("old"))
    client("SAVE")
    client("MSET", "both", "changed", "new", "kept")
    client("FUNCTION", "LOAD", library("new"))
    assert isinstance(client("DEBUG", "RELOAD", "NOSAVE", "NOFLUSH"), Error)
    assert client("GET", "both") == b"changed"
    assert client("DEBUG", "RELOAD", "NOSAVE", "NOFLUSH", "MERGE") == "OK"
    assert client("MGET", "both", "new") == [b"saved", b"kept"]
    assert [client("FCALL", name, 0) for name in ("old", "new")] == [1, 1]


def test_scripts_call_debug_only_when_let(client):
    script = ("EVAL", "return redis.call('DEBUG', 'PROTOCOL', 'integer')", 0)
    assert "not allowed from script" in client(*script).text
    client("DEBUG", "SET-DISABLE-DENY-SCRIPTS", 1)
    assert client(*script) == 12345
    assert "not allowed from script" in client("EVAL", "redis.call('MULTI')", 0).text


def test_a_checksum_can_be_ignored(client):
    client("SET", "k", "v")
    payload = client("DUMP", "k")[:-8] + b"12345678"
    assert isinstance(client("RESTORE", "copy", 0, payload), Error)
    client("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)
    assert client("RESTORE", "copy", 0, payload) == "OK"


def test_the_replication_id_can_be_changed(client):
    before = client.info("replication")["master_replid"]
    client("DEBUG", "CHANGE-REPL-ID")
    assert client.info("replication")["master_replid"] != before


def test_a_key_that_dies_during_the_transaction_that_made_it_wakes_nobody(server, client):
    server.connect().send("BLPOP", "k", 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")
    lines = ["MULTI", "RPUSH k a", "PEXPIRE k 1", "DEBUG SLEEP 0.01", "EXEC"]
    client.pipeline(line.split() for line in lines)
    assert client.info("clients")["blocked_clients"] == "1"


def test_it_says_that_it_has_no_cluster_and_no_modules(client):
    assert client("CLUSTER", "SLOTS") == Error("ERR This instance has cluster support disabled")
    assert client("MODULE", "LIST") == []


def test_client_info_counts_the_request_that_asks(client):
    client("PING")
    fields = dict(field.split("=") for field in client("CLIENT", "INFO").decode().split())
    assert fields["qbuf"] == str(len(b"*2\r\n$6\r\nCLIENT\r\n$4\r\nINFO\r\n"))
    assert fields["avg-pipeline-len-sum"] == fields["avg-pipeline-len-cnt"] == "1"


def test_a_tool_can_fetch_the_functions_without_the_keys(server, client):
    client("SET", "plain-key", "v")
    client("FUNCTION", "LOAD", library("only"))
    tools = {scope: server.connect() for scope in ("functions", "", None)}
    for scope, tool in tools.items():
        options = () if scope is None else ("rdb-filter-only", scope)
        assert tool("REPLCONF", "rdb-only", 1, *options) == "OK"
    for tool in tools.values():
        tool.send("SYNC")
    snapshots = [tool.read_until_closed() for tool in tools.values()]
    assert [b"#!lua" in snapshot for snapshot in snapshots] == [True, False, True]
    assert [b"plain-key" in snapshot for snapshot in snapshots] == [False, False, True]
