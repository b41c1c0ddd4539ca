"""Every way of reaching the server, and of sending it requests."""

import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import NULL, Client, Error, Map, encode


def test_inline_commands_take_quotes_and_skip_blank_lines(client):
    client.send_raw(b'\r\nSET "a key" "x\\ty"\nGET \'a key\'\r\n')
    assert [client.read(), client.read()] == ["OK", b"x\ty"]


def test_a_request_may_come_a_byte_at_a_time(server, client):
    bystander = server.connect()
    for byte in encode("ECHO", "in\r\npieces"):
        client.send_raw(bytes([byte]))
        assert bystander("PING") == "PONG"
    assert client.read() == b"in\r\npieces"


def test_a_whole_pipeline_may_be_written_before_any_reply_is_read(client):
    words = [b"%05d" % n * 1000 for n in range(5000)]
    assert client.pipeline(("ECHO", word) for word in words) == words


def test_each_connection_has_its_own_protocol(server):
    old, new = server.connect(2), server.connect(3)
    assert old("GET", "absent") is None
    assert new("GET", "absent") is NULL
    assert old("CONFIG", "GET", "hz") == [b"hz", b"10"]
    assert new("CONFIG", "GET", "hz") == Map([b"hz", b"10"])


def test_quit_is_answered_and_nothing_after_it_runs(server, client):
    client.send_raw(encode("QUIT") + encode("SET", "k", "v"))
    assert client.read_until_closed() == b"+OK\r\n"
    assert server.connect()("EXISTS", "k") == 0


def test_a_password_is_asked_of_each_connection(start_server):
    server = start_server("--requirepass", "sesame")
    first, second = server.connect(), server.connect()
    assert first("AUTH", "sesame") == "OK"
    assert first("SET", "k", "v") == "OK"
    assert second("GET", "k") == Error("NOAUTH Authentication required.")


def test_a_unix_socket_serves_the_same_keys_and_goes_with_the_server(start_server, tmp_path):
    path = tmp_path / "s"
    server = start_server("--unixsocket", path, "--unixsocketperm", "700")
    assert stat.S_IMODE(path.stat().st_mode) == 0o700
    link = socket.socket(socket.AF_UNIX)
    link.connect(str(path))
    with Client(link) as local:
        assert local("SET", "k", "v") == "OK"
    assert server.connect()("GET", "k") == b"v"
    server.stop()
    assert not path.exists()


def test_ipv6_serves_the_same_keys(start_server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback address")
    server = start_server("--bind", "127.0.0.1", "::1")
    client = server.connect(host="::1")
    assert client("SET", "k", "v") == "OK"
    assert b" addr=[::1]:" in client("CLIENT", "INFO")
    assert server.connect()("GET", "k") == b"v"


def test_commands_from_several_reactors_run_one_at_a_time(start_server):
    server = start_server("--io-threads", 4)
    clients = [server.connect() for _ in range(8)]
    with ThreadPoolExecutor(len(clients)) as pool:
        counts = list(pool.map(lambda client: client.pipeline([("INCR", "n")] * 1000), clients))
    assert all(seen == sorted(seen) for seen in counts)
    assert sorted(count for seen in counts for count in seen) == list(range(1, 8001))


def test_clients_of_other_reactors_can_be_listed_and_killed(start_server):
    server = start_server("--io-threads", 4)
    admin, *victims = (server.connect() for _ in range(8))
    ids = [victim("CLIENT", "ID") for victim in victims]
    assert all(b"id=%d " % number in admin("CLIENT", "LIST") for number in ids)
    for number, victim in zip(ids, victims, strict=True):
        assert admin("CLIENT", "KILL", "ID", number) == 1
        assert victim.read_until_closed() == b""


def test_a_large_value_makes_the_round_trip(client):
    value = bytes(range(256)) * (1 << 18) + b"64 MB and a tail"
    assert client("SET", "large", value) == "OK"
    assert client("STRLEN", "large") == len(value)
    came_back_whole = client("GET", "large") == value  # pytest would print both sides.
    assert came_back_whole


def test_a_slow_reader_gets_a_long_value_as_it_was_when_asked_for(server, client):
    size = 16 << 20  # More than the sockets hold.
    readers = []
    for change in [("SETRANGE", "k", size - 1, "x"), ("SET", "k", b"y" * size), ("DEL", "k")]:
        client("SET", "k", b"v" * size)
        reader = server.connect()
        reader.send("MGET", "k", "absent", "k")
        reader.socket.recv(1, socket.MSG_PEEK)
        readers.append(reader)
        client(*change)
    assert all(reader.read() == [b"v" * size, None, b"v" * size] for reader in readers)
