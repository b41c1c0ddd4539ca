"""A primary and its replica, and the faults that befall them.

Each fault is a context manager. Its body runs at the worst of it, such as while a server is down.
"""

import contextlib
import shutil
from collections.abc import Iterator

from tests.harness import Client, Server, wait_until
from tests.harness.persistence import finish_jobs
from tests.harness.replication import catch_up
from tests.soak.failure import expect


class Pair:
    client: Client  # Of whichever server is the primary.

    def __init__(self, primary: Server, replica: Server) -> None:
        self.primary, self.replica = primary, replica
        self._flags = list(primary.flags)
        self._assign_roles()
        self.catch_up()

    def catch_up(self) -> None:
        catch_up(self.replica, self.primary)

    def client_to_drop(self) -> Client:
        client = self.primary.connect()
        client("CLIENT", "SETNAME", "dropped")
        return client

    def await_dropped_clients(self) -> None:
        """Until then, the primary may still run what they sent."""
        wait_until(lambda: b"name=dropped" not in self.client("CLIENT", "LIST"))

    @contextlib.contextmanager
    def crash(self) -> Iterator[None]:
        self.primary.kill()
        yield
        self._start_primary()

    @contextlib.contextmanager
    def restart_from_snapshot(self) -> Iterator[None]:
        finish_jobs(self.client)
        expect("SAVE", self.client("SAVE"), "OK")
        self.primary.stop()
        shutil.rmtree(self.primary.directory / "appendonlydir")
        yield
        self._start_primary()

    @contextlib.contextmanager
    def crash_of_replica(self) -> Iterator[None]:
        self.replica.kill()
        yield
        self.replica.start()

    @contextlib.contextmanager
    def broken_link(self) -> Iterator[None]:
        self.client("CLIENT", "KILL", "TYPE", "replica")
        yield

    @contextlib.contextmanager
    def failover(self) -> Iterator[None]:
        self.prepare_replica_to_lead()
        expect("FAILOVER", self.client("FAILOVER"), "OK")
        yield
        catch_up(self.primary, self.replica)
        self.primary, self.replica = self.replica, self.primary
        self._assign_roles()

    @contextlib.contextmanager
    def crash_and_promotion(self) -> Iterator[None]:
        """Requires: prepare_replica_to_lead()."""
        self.primary.kill()
        yield
        self.primary, self.replica = self.replica, self.primary
        self.primary.connect()("REPLICAOF", "NO", "ONE")
        self._set_flags()
        self.replica.start()
        self._assign_roles()

    def prepare_replica_to_lead(self) -> None:
        """It has every write so far, and a log that holds them."""
        self.catch_up()
        expect("WAIT", self.client("WAIT", 1, 0), 1)
        with self.replica.connect() as client:
            finish_jobs(client)

    def _start_primary(self) -> None:
        self.primary.start()
        self.client = self.primary.connect()

    def _set_flags(self) -> None:
        self.primary.flags = self._flags
        self.replica.flags = [*self._flags, "--replicaof", "127.0.0.1", str(self.primary.port)]

    def _assign_roles(self) -> None:
        self._set_flags()
        self.client = self.primary.connect()
        with self.replica.connect() as client:
            client("REPLICAOF", "127.0.0.1", self.primary.port)
