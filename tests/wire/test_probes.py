"""/healthz says whether to restart the server, and /readyz whether to send it clients."""

import contextlib
import http.client

from tests.harness import Start, free_port, wait_until
from tests.harness.replication import NO_SYNC_DELAY, follow, frozen


def probe(port: int, path: str) -> tuple[int, str]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        link.request("GET", path, headers={"Host": "any.example"})
        response = link.getresponse()
        return response.status, response.read().decode().strip()


OK = (200, "ok")


def test_a_replica_is_ready_once_it_has_synced_and_while_it_serves_reads(
    start_server: Start,
) -> None:
    port = free_port()
    primary, replica = start_server(*NO_SYNC_DELAY), start_server("--metrics-port", port)
    client = replica.connect()
    assert probe(port, "/readyz") == OK
    with frozen(primary):
        client("REPLICAOF", "127.0.0.1", primary.port)
        assert (probe(port, "/readyz"), probe(port, "/healthz")) == ((503, "not synced"), OK)
    follow(replica, primary)
    assert probe(port, "/readyz") == OK

    primary.kill()
    wait_until(lambda: client.info()["master_link_status"] == "down")
    assert probe(port, "/readyz") == OK
    client("CONFIG", "SET", "replica-serve-stale-data", "no")
    assert (probe(port, "/readyz"), probe(port, "/healthz")) == ((503, "primary down"), OK)


def test_a_server_that_loads_is_healthy_but_not_ready(start_server: Start) -> None:
    port = free_port()
    slowly = ("--key-load-delay", 2000, "--loading-process-events-interval-bytes", 1024)
    server = start_server(*slowly, "--metrics-port", port, "--enable-debug-command", "yes")
    client = server.connect()
    client("DEBUG", "POPULATE", 5000)
    client.send("DEBUG", "RELOAD")
    wait_until(lambda: probe(port, "/readyz") == (503, "loading"))
    assert probe(port, "/healthz") == OK
    server.connect()("CONFIG", "SET", "key-load-delay", 0)
    assert client.read() == "OK"
    assert probe(port, "/readyz") == OK
