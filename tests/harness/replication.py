"""Joins servers as primary and replica."""

import contextlib
import os
import signal
import socket
from collections.abc import Iterator

from tests.harness.client import Client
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


def syncs(primary: Server) -> tuple[int, int]:
    """How many have been full, and how many partial."""
    stats = primary.connect().info("stats")
    return int(stats["sync_full"]), int(stats["sync_partial_ok"])


def sized(snapshot: bytes) -> bytes:
    return b"$%d\r\n%b" % (len(snapshot), snapshot)


@contextlib.contextmanager
def listening_primary(client: Client) -> Iterator[socket.socket]:
    """Has the client's server follow this listener."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        client("REPLICAOF", *listener.getsockname())
        yield listener


def begin_full_sync(listener: socket.socket, payload: bytes) -> socket.socket:
    """Takes a replica through its handshake, and sends it `payload` as the start of a full sync."""
    link = listener.accept()[0]
    while b"PSYNC" not in link.recv(1024):
        link.sendall(b"+OK\r\n")
    link.sendall(b"+FULLRESYNC %b 100\r\n%b" % (b"a" * 40, payload))
    return link


@contextlib.contextmanager
def mock_primary(client: Client, payload: bytes) -> Iterator[dict[str, str]]:
    """Has the client's server sync from a primary that sends `payload`, then hangs up."""
    with listening_primary(client) as listener, begin_full_sync(listener, payload) as link:
        link.shutdown(socket.SHUT_WR)
        wait_until(lambda: "master_link_down_reason" in client.info())
        yield client.info()
