"""Joins servers as primary and replica."""

import contextlib
import os
import signal
from collections.abc import Iterator

from tests.harness.server import Server, wait_until

NO_SYNC_DELAY = ("--repl-diskless-sync-delay", 0)


def follow(replica: Server, primary: Server) -> None:
    """Returns once the replica is in sync."""
    with replica.connect() as client:
        client("REPLICAOF", "127.0.0.1", primary.port)
    catch_up(replica, primary)
    # Until Redis has reaped the child that sent the data, a FLUSHALL makes it drop the replica.
    with primary.connect() as client:
        wait_until(lambda: client.info("persistence")["rdb_bgsave_in_progress"] == "0")


def catch_up(replica: Server, primary: Server) -> None:
    """Returns once the replica has all that the primary had at the call."""
    with primary.connect() as source, replica.connect() as copy:
        wait_until(lambda: copy.info("replication").get("master_link_status") == "up")
        target = int(source.info("replication")["master_repl_offset"])

        def is_there() -> bool:
            ours, theirs = copy.info("replication"), source.info("replication")
            same_stream = ours["master_replid"] == theirs["master_replid"]
            return same_stream and int(ours["master_repl_offset"]) >= target

        wait_until(is_there)


@contextlib.contextmanager
def frozen(server: Server) -> Iterator[None]:
    """The server does nothing meanwhile, though its connections stay open."""
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)  # Until then, its other threads run on.
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)
