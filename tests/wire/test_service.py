"""Running under an init system: daemonize, pidfile, supervised and logfile."""

import os
import select
import signal
import socket
import subprocess

import pytest

from tests.harness import Client, free_port, wait_until


def start_daemon(binary, directory, port):
    flags = ["--daemonize", "yes", "--pidfile", "ebb.pid", "--logfile", "ebb.log"]
    flags += ["--dir", directory, "--bind", "127.0.0.1", "--port", str(port)]
    return subprocess.run([binary, *flags], capture_output=True, text=True, timeout=120)


def test_a_daemon_is_ready_or_has_said_why_not_when_its_command_returns(binary, tmp_path):
    port, pidfile = free_port(), tmp_path / "ebb.pid"
    assert start_daemon(binary, tmp_path, port).returncode == 0
    pid = int(pidfile.read_text())
    daemon = os.pidfd_open(pid)
    try:
        with Client(socket.create_connection(("127.0.0.1", port))) as client:
            assert client("SET", "k", "v") == "OK"
            assert int(client.info("server")["process_id"]) == os.getsid(pid) == pid
        second = start_daemon(binary, tmp_path, port)
        assert second.returncode == 1
        assert "Address already in use" in second.stderr
        assert int(pidfile.read_text()) == pid
    finally:
        signal.pidfd_send_signal(daemon, signal.SIGTERM)
        assert select.select([daemon], [], [], 60)[0]
        os.close(daemon)
    assert not pidfile.exists()
    assert "Ebb has stopped" in (tmp_path / "ebb.log").read_text()


def test_a_pidfile_that_cannot_be_written_is_only_a_warning(start_server):
    assert "Could not write the pidfile" in start_server("--pidfile", "/no/such/ebb.pid").log


@pytest.mark.parametrize(("supervised", "mark"), [("systemd", ""), ("auto", "@")])
def test_systemd_is_told_and_keeps_its_process(start_server, tmp_path, supervised, mark):
    address = f"{mark}{tmp_path}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address.replace("@", "\0"))
        systemd.settimeout(30)
        wrapper = ("env", f"NOTIFY_SOCKET={address}")
        server = start_server("--supervised", supervised, "--daemonize", "yes", wrapper=wrapper)
        assert b"READY=1" in systemd.recv(200).split()
        assert int(server.connect().info("server")["process_id"]) == server.process.pid
        server.stop()
        assert systemd.recv(200) == b"STOPPING=1\n"


def test_the_log_follows_its_level_and_survives_rotation(start_server):
    server = start_server("--logfile", "ebb.log", "--loglevel", "warning")
    log = server.directory / "ebb.log"
    assert log.rename(log.with_suffix(".1")).read_text() == ""
    assert server.connect()("CONFIG", "SET", "loglevel", "verbose") == "OK"
    server.connect().send_raw(b"*x\r\n")
    wait_until(lambda: log.exists() and "Protocol error" in log.read_text())
    assert server.log == ""
