"""A planned stop waits for replicas."""

import signal

import pytest

from tests.harness import Error, wait_until
from tests.harness.replication import NO_SYNC_DELAY, follow, frozen

NOT_STOPPED = Error("ERR Errors trying to SHUTDOWN. Check logs.")


@pytest.fixture
def primary(start_server):
    return start_server(*NO_SYNC_DELAY, "--shutdown-timeout", 1000)


@pytest.fixture
def replica(start_server, primary):
    server = start_server()
    follow(server, primary)
    return server


def await_pause(client):
    wait_until(lambda: client.info("clients")["paused_actions"] == "write")


def test_sigterm_pauses_writes_until_a_replica_has_them_all(primary, replica):
    client, late = primary.connect(), primary.connect()
    with frozen(replica):
        # More than the sockets between them can hold.
        client.pipeline([("SET", "big", "x" * (16 << 20)), ("INCR", "n")])
        primary.process.send_signal(signal.SIGTERM)
        await_pause(client)
        late.send("INCR", "n")
        assert client.pipeline([("CLIENT", "UNPAUSE"), ("GET", "n")]) == ["OK", b"1"]
    assert primary.process.wait(30) == 0
    assert replica.connect()("GET", "n") == b"1"
    assert "1 of 1 replicas are in sync" in primary.log


def test_a_wait_that_is_aborted_or_ends_in_a_failed_save_lets_writes_go_on(primary, replica):
    client, stopper = primary.connect(), primary.connect()
    with frozen(replica):
        client("INCR", "n")
        stopper.send("SHUTDOWN")
        await_pause(client)
        assert client.info("clients")["paused_reason"] == "shutdown_in_progress"
        assert 0 < int(client.info("server")["shutdown_in_milliseconds"]) <= 1_000_000
        assert client.pipeline([("SHUTDOWN", "ABORT"), ("INCR", "n")]) == ["OK", 2]
        assert "shutdown_in_milliseconds" not in client.info("server")
        assert stopper.read() == NOT_STOPPED
        assert client("SHUTDOWN", "ABORT") == Error("ERR No shutdown in progress.")

        (primary.directory / "dump.rdb").mkdir()
        stopper.send("SHUTDOWN", "SAVE")
        await_pause(client)
    assert stopper.read() == NOT_STOPPED
    assert client("INCR", "n") == 3


def test_keys_expire_again_after_an_abort_that_came_during_a_script(primary, replica):
    client, runner = primary.connect(), primary.connect()
    with frozen(replica):
        client.pipeline([("CONFIG", "SET", "busy-reply-threshold", 1), ("INCR", "n")])
        primary.process.send_signal(signal.SIGTERM)
        await_pause(client)
        runner.send("EVAL_RO", "while true do end", 0)
        wait_until(lambda: client("PING") != "PONG")
        assert client.pipeline([("SHUTDOWN", "ABORT"), ("SCRIPT", "KILL")]) == ["OK", "OK"]
        runner.read()
    client("PEXPIRE", "n", 1)
    wait_until(lambda: client("DBSIZE") == 0)


@pytest.mark.parametrize(("timeout", "options"), [(1, ["FORCE"]), (1000, ["NOW"])])
def test_the_timeout_or_now_leaves_a_stalled_replica_behind(primary, replica, timeout, options):
    client = primary.connect()
    with frozen(replica):
        client.pipeline([("CONFIG", "SET", "shutdown-timeout", timeout), ("INCR", "n")])
        client.send("SHUTDOWN", *options)
        assert primary.process.wait(30) == 0
    assert ("Waiting for replicas" in primary.log) == ("NOW" not in options)
    assert f"Lagging replica 127.0.0.1:{replica.port}" in primary.log


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_each_signal_has_its_own_options(primary, replica, how):
    client, setting = primary.connect(), f"shutdown-on-{how.name.lower()}"
    assert "simultaneously" in client("CONFIG", "SET", setting, "save nosave").text
    assert "one of the following" in client("CONFIG", "SET", setting, "soon").text
    client("CONFIG", "SET", setting, "NOW default save")
    assert client("CONFIG", "GET", setting)[1] == b"save now"
    with frozen(replica):
        client("INCR", "n")
        primary.process.send_signal(how)
        assert primary.process.wait(30) == 0
    assert (primary.directory / "dump.rdb").exists()


def test_a_replica_is_heard_while_all_clients_are_paused(primary, replica):
    with frozen(replica):
        primary.connect().pipeline([("INCR", "n"), ("CLIENT", "PAUSE", 1_000_000, "ALL")])
        primary.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "Waiting for replicas" in primary.log)
    assert primary.process.wait(30) == 0
    assert "1 of 1 replicas are in sync" in primary.log
