"""Waits on a server's files, and puts them to the test."""

import resource
from pathlib import Path

from tests.harness.client import Client
from tests.harness.server import Server, ServerError, wait_until

_JOBS = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")


def finish_jobs(client: Client) -> None:
    """Returns once no snapshot or log rewrite is running or scheduled."""
    wait_until(lambda: {"0"} == set(map(client.info("persistence").get, _JOBS)))


def crash_and_restart(server: Server) -> Client:
    server.kill()
    server.start()
    return server.connect()


def refusal_to_start(server: Server) -> str:
    """The last line that the server printed."""
    try:
        server.start()
    except ServerError:
        return server.log.splitlines()[-1]
    raise AssertionError("it started")


def increment(server: Server) -> Path:
    """The file of the log that is being written."""
    return max(server.directory.glob("appendonlydir/*.incr.aof"))


def limit_files(server: Server, size: int = resource.RLIM_INFINITY) -> None:
    """Writes past that size fail, as on a full disk."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def snapshot_of(server: Server) -> bytes:
    server.connect()("SAVE")
    return (server.directory / "dump.rdb").read_bytes()
