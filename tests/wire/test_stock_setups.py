"""Configs and directories as charts and distributions lay them out for Redis."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.harness import Server, ServerError, encode
from tests.harness.persistence import crash_and_restart

Start = Callable[..., Server]

CHARTS = {
    "Bitnami's Redis": """
        loadmodule /opt/bitnami/redis/lib/redis/modules/redisearch.so
        loadmodule /opt/bitnami/redis/lib/redis/modules/rejson.so
        appendonly yes
        save ""
        rename-command FLUSHDB ""
        rename-command FLUSHALL ""
        slave-read-only yes
        masterauth secret
    """,
    "Bitnami's Valkey": """
        appendonly yes
        save ""
        rename-command FLUSHDB ""
        rename-command FLUSHALL ""
        primaryauth secret
        replica-announce-ip valkey-replicas-0.valkey-headless
        replica-announce-port 6379
    """,
    "redis-ha": """
        rename-command FLUSHDB ""
        rename-command FLUSHALL ""
        maxmemory 0
        maxmemory-policy volatile-lru
        min-replicas-max-lag 5
        min-replicas-to-write 1
        rdbchecksum yes
        rdbcompression yes
        repl-diskless-sync yes
        save 900 1
        slave-announce-port 6379
        slave-announce-ip 127.0.0.1
    """,
}


@pytest.mark.parametrize("chart", CHARTS)
def test_the_config_of_a_chart_starts_ebb(start_server: Start, tmp_path: Path, chart: str) -> None:
    config = tmp_path / "redis.conf"
    config.write_text(CHARTS[chart])
    assert start_server("--include", config, persistent=True).connect()("DBSIZE") == 0


def test_servers_with_no_log_share_a_directory_but_not_a_snapshot(start_server: Start) -> None:
    first = start_server("--appendonly", "no", persistent=True)
    beside = "--appendonly", "no", "--dir", first.directory
    second = start_server(*beside, "--dbfilename", "second.rdb", persistent=True)
    with pytest.raises(ServerError, match="another server is using .* for second.rdb"):
        start_server(*beside, "--dbfilename", "second.rdb", persistent=True)
    for server in (first, second):
        server.connect().pipeline([("SET", "port", server.port), ("SAVE",)])
        assert crash_and_restart(server)("GET", "port") == b"%d" % server.port

    assert first.connect()("CONFIG", "SET", "appendonly", "yes") == "OK"
    assert "for appendonlydir" in str(second.connect()("CONFIG", "SET", "appendonly", "yes"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_single_log_file_that_another_user_owns_is_loaded(start_server: Start) -> None:
    server = start_server(wrapper=("setpriv", "--bounding-set=-all"))
    server.stop()
    theirs = server.directory / "appendonly.aof"
    theirs.write_bytes(encode("INCR", "n"))
    theirs.chmod(0o644)
    shutil.chown(theirs, "nobody")
    server.flags += ["--appendonly", "yes"]
    server.start()
    assert server.connect()("INCR", "n") == 2
    assert crash_and_restart(server)("GET", "n") == b"2"


def test_the_unit_lets_jemalloc_see_how_the_kernel_overcommits() -> None:
    unit = (Path(__file__).parents[2] / "packaging/ebb.service").read_text()
    assert not [line for line in unit.splitlines() if line.startswith("ProcSubset=")]
