"""A script that overruns, as other connections meet it."""

import pytest

from tests.harness import encode, wait_until

SPIN = "while true do end"


@pytest.fixture(params=[1, 2])
def server(start_server, request):
    return start_server("--busy-reply-threshold", "10", "--io-threads", str(request.param))


def wait_until_busy(client):
    while (reply := client("PING")) == "PONG":
        pass
    assert reply.text.startswith("BUSY")


@pytest.mark.parametrize("bystanders", [0, 1])
def test_a_killed_script_leaves_its_pipeline_intact(server, bystanders):
    runner = server.connect()
    idle = [server.connect() for _ in range(bystanders)]  # Moves the killer to another reactor.
    killer = server.connect()
    runner.send_raw(encode("INCR", "n") + encode("EVAL", SPIN, 0) + encode("INCR", "n"))
    wait_until_busy(killer)
    runner.send("INCR", "n")
    for client in [*idle, server.connect()]:
        assert client("GET", "n").text.startswith("BUSY")
    assert killer("SCRIPT", "KILL") == "OK"
    assert runner.read() == 1
    assert "killed by user" in runner.read().text
    assert [runner.read(), runner.read(), killer("GET", "n")] == [2, 3, b"3"]


def test_a_script_can_be_killed_after_its_client_has_left(server):
    runner, killer = server.connect(), server.connect()
    runner.send("EVAL", SPIN, 0)
    wait_until_busy(killer)
    runner.close()
    wait_until_busy(server.connect())
    assert killer("SCRIPT", "KILL") == "OK"
    while killer("PING") != "PONG":
        pass


def test_slow_scripts_from_many_clients_each_get_one_answer(server):
    slow = "local t = os.clock() while os.clock() - t < 0.03 do end return redis.call('INCR', 'n')"
    clients = [server.connect() for _ in range(6)]
    for client in clients:
        client.send_raw(encode("EVAL", slow, 0) * 2)
    replies = [client.read() for client in clients for _ in range(2)]
    counts = sorted(reply for reply in replies if isinstance(reply, int))
    assert counts == list(range(1, int(clients[0]("GET", "n")) + 1))
    assert all(isinstance(reply, int) or reply.text.startswith("BUSY") for reply in replies)


def test_only_shutdown_nosave_ends_a_script_that_has_written(server):
    runner, other = server.connect(), server.connect()
    runner.send("EVAL", "redis.call('SET', 'k', 'v') " + SPIN, 0)
    wait_until_busy(other)
    assert other("SCRIPT", "KILL").text.startswith("UNKILLABLE")
    assert other("SHUTDOWN").text.startswith("BUSY")
    other.send("SHUTDOWN", "NOSAVE")
    assert other.read_until_closed() == b""
    assert server.process.wait(30) == 0


def test_a_signal_waits_for_a_script_if_only_a_snapshot_would_keep_the_data(server):
    runner, killer = server.connect(), server.connect()
    runner.pipeline([("CONFIG", "SET", "save", "3600 1"), ("SET", "k", "v")])
    runner.send("EVAL", SPIN, 0)
    wait_until_busy(killer)
    server.process.terminate()
    wait_until(lambda: "must wait for a script" in server.log)
    killer.send("SCRIPT", "KILL")
    server.process.wait(30)
    server.restart()
    assert server.connect()("GET", "k") == b"v"
