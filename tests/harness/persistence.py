"""Waits on a server's files."""

from tests.harness.client import Client
from tests.harness.server import wait_until

_JOBS = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")


def finish_jobs(client: Client) -> None:
    """Returns once no snapshot or log rewrite is running or scheduled."""
    wait_until(lambda: {"0"} == set(map(client.info("persistence").get, _JOBS)))
