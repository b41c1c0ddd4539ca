"""The files in deploy/, with stock Sentinel and twemproxy."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import redis
from redis.sentinel import Sentinel

from tests.harness import free_port, wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
HOST = "127.0.0.1"
# Sentinel asks a cut-off replica for INFO once a second, and will not promote one whose answer is
# older than five ping periods.
HURRY = "info-period 200 ping-period 400 publish-period 200 ask-period 100 tilt-period 1000"


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_ports(count):
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return list(ports)


def holds(condition):
    """Waits for it, through servers that are not there yet."""

    def attempt():
        with contextlib.suppress(redis.ConnectionError):
            return condition()
        return False

    return wait_until(attempt, timeout=60)


def write_until_it_fails(primary, confirmed):
    with contextlib.suppress(redis.ConnectionError):
        while True:
            key = f"write:{len(confirmed)}"
            if primary.pipeline(transaction=False).set(key, 1).wait(2, 0).execute() == [True, 2]:
                confirmed.append(key)


def test_sentinels_replace_a_killed_primary_and_take_it_back(binary, tmp_path):
    ports = free_ports(6)
    environment = os.environ | {"EBB_SERVER": str(binary), "PORTS": " ".join(map(str, ports))}
    with running(DEPLOY / "replica-set", tmp_path, env=environment):
        old = redis.Redis(HOST, ports[0])
        watchers = Sentinel([(HOST, port) for port in ports[3:]])
        for sentinel in watchers.sentinels:
            holds(sentinel.ping)
            sentinel.execute_command("SENTINEL", "DEBUG", *HURRY.split())
            sentinel.sentinel_set("ebb", "down-after-milliseconds", 1500)
            sentinel.sentinel_set("ebb", "failover-timeout", 4000)
        for sentinel in watchers.sentinels:
            holds(lambda s=sentinel: s.sentinel_master("ebb")["num-other-sentinels"] == 2)
            holds(lambda s=sentinel: len(s.sentinel_slaves("ebb")) == 2)
        holds(lambda: old.wait(2, 100) == 2)

        old.set("lasting", 1, ex=1000)
        deadline, confirmed = old.pexpiretime("lasting"), []
        writer = threading.Thread(target=write_until_it_fails, args=(old, confirmed), daemon=True)
        writer.start()
        wait_until(lambda: len(confirmed) > 100)
        os.kill(old.info()["process_id"], signal.SIGKILL)
        writer.join()

        holds(lambda: watchers.discover_master("ebb")[1] != ports[0])
        new = redis.Redis(*watchers.discover_master("ebb"))
        assert new.exists(*confirmed) == len(confirmed)
        assert new.pexpiretime("lasting") == deadline
        holds(lambda: new.wait(1, 100) == 1)
        assert new.info()["sync_full"] == 0
        new.set("after", 1)
        new.config_set("repl-diskless-sync-delay", 0)

        with running(binary, "ebb.conf", cwd=tmp_path / str(ports[0])) as returned:
            holds(lambda: old.get("after"))
            assert old.info()["role"] == "slave"
            assert sorted(old.keys()) == sorted(new.keys())
        assert returned.returncode == 0
        assert "replicaof" in (tmp_path / str(ports[0]) / "ebb.conf").read_text()
    for log in tmp_path.glob("*/log"):
        assert "Sanitizer" not in log.read_text()
    for port in ports:
        with socket.socket() as probe:
            assert probe.connect_ex((HOST, port)) != 0


def test_twemproxy_spreads_a_client_over_three_servers(start_server, tmp_path):
    shards = [start_server() for _ in range(3)]
    port, stats_port = free_ports(2)
    config = (DEPLOY / "twemproxy.yml").read_text().replace(":7100\n", f":{port}\n")
    for number, shard in enumerate(shards, 7101):
        config = config.replace(f":{number}:", f":{shard.port}:")
    (tmp_path / "proxy.yml").write_text(config)

    proxy = "/usr/sbin/nutcracker", "-c", tmp_path / "proxy.yml", "-a", HOST, "-s", str(stats_port)
    with running(*proxy):
        client = redis.Redis(HOST, port)
        values = {f"{number}:key": b"%d" % number for number in range(300)}
        holds(lambda: client.mset(values))
        assert client.mget(list(values)) == list(values.values())
        sizes = [shard.connect()("DBSIZE") for shard in shards]
        assert sum(sizes) == len(values)
        assert min(sizes) > 0

        assert client.sadd("{user}:a", 1, 2) + client.sadd("{user}:b", 2, 3) == 4
        assert client.sinter("{user}:a", "{user}:b") == {b"2"}
        assert client.eval("return redis.call('INCR', KEYS[1])", 1, "7:key") == 8
        assert client.pexpire("8:key", 1)
        wait_until(lambda: not client.exists("8:key"))
        assert client.delete(*values) == len(values) - 1
