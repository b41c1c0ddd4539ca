"""A client that misbehaves gets a clear refusal, and costs the others nothing."""

import contextlib
import resource
import socket
import time

import pytest

from tests.harness import Client, Error, encode, wait_until

INT64_MAX = 2**63 - 1
MB = 1 << 20

MALFORMED = [
    (b"*x\r\n", "invalid multibulk length"),
    (b"*99999999999\r\n", "invalid multibulk length"),
    (b"*1\r\n+PING\r\n", "expected '$', got '+'"),
    (b"*1\r\n$x\r\n", "invalid bulk length"),
    (b"*1\r\n$-1\r\n", "invalid bulk length"),
    (b"*1\r\n$536870913\r\n", "invalid bulk length"),
    (b'SET k "open\r\n', "unbalanced quotes in request"),
    (b"x" * 70_000, "too big inline request"),
    (b"*" + b"1" * 70_000, "too big mbulk count string"),
    (b"*1\r\n$" + b"1" * 70_000, "too big bulk count string"),
]


@pytest.mark.parametrize(("request_bytes", "cause"), MALFORMED, ids=[c for _, c in MALFORMED])
def test_a_malformed_request_gets_an_error_and_a_hang_up(server, client, request_bytes, cause):
    culprit = server.connect()
    culprit.send_raw(encode("SET", "before", "kept") + request_bytes)
    assert culprit.read_until_closed() == f"+OK\r\n-ERR Protocol error: {cause}\r\n".encode()
    assert client("GET", "before") == b"kept"


@pytest.mark.parametrize("head", [b"POST / HTTP/1.1\r\n", b"GET / HTTP/1.1\r\nHost: localhost\r\n"])
def test_a_request_that_looks_like_http_is_dropped_before_its_body_runs(server, client, head):
    browser = server.connect()
    browser.send_raw(head + b"\r\nSET planted 1\r\n")
    assert b"+OK" not in browser.read_until_closed()
    assert client("EXISTS", "planted") == 0


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("INCR k", "increment or decrement would overflow"),
        (f"DECRBY k {-INT64_MAX - 1}", "decrement would overflow"),
        ("INCRBYFLOAT k inf", "increment would produce NaN or Infinity"),
        (f"SETRANGE k {512 * MB} x", "string exceeds maximum allowed size (proto-max-bulk-len)"),
        (f"SETRANGE k {INT64_MAX} x", "string exceeds maximum allowed size (proto-max-bulk-len)"),
        (f"EXPIRE k {INT64_MAX}", "invalid expire time in 'expire' command"),
        (f"PEXPIRE k {INT64_MAX}", "invalid expire time in 'pexpire' command"),
        (f"SET k v EX {INT64_MAX}", "invalid expire time in 'set' command"),
    ],
)
def test_an_overflow_is_an_error_that_changes_nothing(client, command, error):
    client("SET", "k", INT64_MAX)
    assert client(*command.split()) == Error(f"ERR {error}")
    assert client("GET", "k") == b"%d" % INT64_MAX
    assert client("TTL", "k") == -1


@pytest.mark.parametrize("promise", [b"*2\r\n$4\r\nECHO\r\n$536870912\r\nx", b"*100000000\r\n"])
def test_a_size_that_is_declared_but_not_sent_costs_nothing(server, client, promise):
    before = server.rss()
    for _ in range(20):
        # The reply shows that the server has read what came with the PING.
        liar = server.connect()
        liar.send_raw(encode("PING") + promise)
        assert liar.read() == "PONG"
    assert int(client.info("memory")["used_memory"]) < 64 * MB
    assert server.rss() - before < 64 * MB


def test_replies_that_are_never_read_do_not_pile_up(server, client):
    client("SET", "big", b"x" * MB)
    before = server.rss()
    deaf = server.connect()
    deaf.send_raw(encode("GET", "big") * 2000)
    deaf.socket.recv(1, socket.MSG_PEEK)
    for _ in range(200):
        assert client("PING") == "PONG"
    assert server.rss() - before < 128 * MB


def test_a_client_that_sends_without_reading_is_cut_off_at_its_limit(start_server):
    server = start_server("--client-query-buffer-limit", "1mb")
    client, deaf = server.connect(), server.connect()
    client("SET", "big", b"x" * 100_000)
    with pytest.raises(ConnectionError):
        for _ in range(200):
            deaf.send_raw(encode("GET", "big") * 20_000)
    assert client("PING") == "PONG"


def test_a_request_past_the_query_buffer_limit_never_runs_however_it_arrives(start_server):
    server = start_server("--client-query-buffer-limit", "1mb")
    client = server.connect()
    assert client("SET", "fits", b"x" * ((1 << 20) - 100)) == "OK"
    with pytest.raises(ConnectionError):
        client("SET", "too long", b"x" * (1 << 20))
    assert server.connect()("KEYS", "*") == [b"fits"]


def test_clients_leave_descriptors_for_a_snapshot(start_server):
    server = start_server("--io-threads", 1, wrapper=("prlimit", "--nofile=40"))
    assert "maxclients is lowered from 10000" in server.log
    client = server.connect()
    assert "not able to handle" in client("CONFIG", "SET", "maxclients", 100).text
    crowd = [server.connect() for _ in range(40)]
    assert crowd[-1].read() == Error("ERR max number of clients reached")
    assert client("SAVE") == "OK"


def test_a_client_that_hangs_up_while_it_waits_costs_no_processor_time(start_server, tmp_path):
    server = start_server("--unixsocket", tmp_path / "s")
    client = server.connect()
    client("CLIENT", "PAUSE", 100_000, "WRITE")
    link = socket.socket(socket.AF_UNIX)
    link.connect(str(tmp_path / "s"))
    with Client(link) as leaver:
        leaver.send("SET", "k", "v")
        wait_until(lambda: client.info("clients")["blocked_clients"] == "1")

    cpu_before = server.cpu_seconds()
    time.sleep(0.5)
    assert server.cpu_seconds() - cpu_before < 0.1
    client("CLIENT", "UNPAUSE")
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")


def test_a_backlog_of_blank_lines_takes_little_more_memory_than_its_size(server, client):
    waiter = server.connect()
    waiter.send("BLPOP", "list", 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")
    waiter.send_raw(b"\n" * MB + encode("PING"))
    wait_until(lambda: int(client.info("stats")["total_net_input_bytes"]) > MB)
    before = server.rss()
    client("LPUSH", "list", "x")
    assert [waiter.read(), waiter.read()] == [[b"list", b"x"], "PONG"]
    assert server.rss() - before < 16 * MB


def test_out_of_descriptors_the_server_stays_calm_and_recovers(start_server):
    server = start_server()
    client = server.connect()
    assert client("PING") == "PONG"
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (40, 40))
    crowd = [server.connect() for _ in range(80)]

    cpu_before = server.cpu_seconds()
    time.sleep(0.5)
    assert server.cpu_seconds() - cpu_before < 0.2
    assert len(server.log.splitlines()) < 30
    assert client("PING") == "PONG"

    for member in crowd:
        member.close()

    def a_newcomer_is_served():
        with contextlib.suppress(ConnectionError), server.connect() as newcomer:
            return newcomer("PING") == "PONG"

    wait_until(a_newcomer_is_served)


def test_no_pattern_takes_exponential_time(client):
    client("SET", "a" * 500, 1)
    assert client("KEYS", "a*" * 100 + "b") == []
    assert client("KEYS", "*?" * 100 + "a") == [b"a" * 500]
