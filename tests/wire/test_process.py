"""Starting, stopping, and what the server does with no client to prompt it."""

import signal
import subprocess

import pytest

from tests.harness import ServerError, wait_until


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_server_cleanly_with_clients_in_mid_request(server, client, how):
    assert client("SET", "k", "v") == "OK"
    client.send_raw(b"*2\r\n$3\r\nGET\r\n$5\r\nha")
    server.process.send_signal(how)
    assert server.process.wait(30) == 0
    assert client.read_until_closed() == b""


def test_shutdown_ends_the_server_without_a_reply(server, client):
    client.send("SHUTDOWN")
    assert client.read_until_closed() == b""
    assert server.process.wait(30) == 0


def test_the_port_can_be_used_again_at_once(server, client):
    assert client("PING") == "PONG"
    server.restart()
    assert server.connect()("PING") == "PONG"


def test_a_port_in_use_stops_start_up(start_server):
    first = start_server()
    with pytest.raises(ServerError, match="Address already in use"):
        start_server("--port", first.port)


def test_relative_paths_start_from_dir(start_server):
    server = start_server("--logfile", "ebb.log", "--unixsocket", "ebb.sock")
    assert (server.directory / "ebb.sock").is_socket()
    assert "is starting" in (server.directory / "ebb.log").read_text()


def test_a_file_with_relative_paths_can_be_rewritten_from_inside_dir(start_server, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "more.conf").write_text("hz 20\n")
    config = tmp_path / "ebb.conf"
    config.write_text("dir data\ninclude more.conf\n")
    client = start_server(config=config, wrapper=("env", "-C", str(tmp_path))).connect()
    assert client("CONFIG", "REWRITE") == "OK"
    assert "hz" not in config.read_text()


def test_flags_override_the_file(start_server, tmp_path):
    config = tmp_path / "ebb.conf"
    config.write_text("hz 20\nproto-max-bulk-len 2mb\n")
    client = start_server("--hz", 30, config=config).connect()
    assert client("CONFIG", "GET", "hz") == [b"hz", b"30"]
    assert client("CONFIG", "GET", "proto-max-bulk-len") == [b"proto-max-bulk-len", b"2097152"]


def test_a_bad_line_stops_start_up_and_is_named(start_server, tmp_path):
    config = tmp_path / "ebb.conf"
    config.write_text("hz 20\nhz often\n")
    with pytest.raises(ServerError, match=r"status 1\n.*ebb\.conf\D+2\b.*hz"):
        start_server(config=config)


def test_the_version_is_the_one_that_info_reports(binary, client):
    printed = subprocess.check_output([binary, "--version"], text=True)
    assert client.info("server")["ebb_version"] in printed


@pytest.mark.parametrize("strategy", ["exact", "periodic"])
def test_keys_that_nobody_reads_are_reclaimed(start_server, strategy):
    client = start_server("--expiry-strategy", strategy).connect()
    client.pipeline(("SET", n, "v", "PX", 20) for n in range(500))
    wait_until(lambda: client("DBSIZE") == 0)
    assert client.info("stats")["expired_keys"] == "500"
