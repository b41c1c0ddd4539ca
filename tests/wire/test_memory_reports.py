"""What INFO and MEMORY DOCTOR say of memory follows what the server holds."""

from tests.harness import Client, Server, Start, wait_until
from tests.harness.replication import NO_SYNC_DELAY, follow


def test_the_doctor_names_a_slow_reader_only_while_it_holds_memory(
    server: Server, client: Client
) -> None:
    assert b"No problem" in client("MEMORY", "DOCTOR")
    client("RPUSH", "list", *["x" * 1000] * 1000)
    with server.connect() as deaf:
        deaf.pipeline([["MULTI"], *[["LRANGE", "list", 0, -1]] * 100])
        deaf.send("EXEC")
        wait_until(lambda: b"Clients' buffers hold" in client("MEMORY", "DOCTOR"))
    wait_until(lambda: b"No problem" in client("MEMORY", "DOCTOR"))


def test_info_counts_what_replication_holds_apart_from_clients(start_server: Start) -> None:
    primary = start_server(*NO_SYNC_DELAY)
    client = primary.connect()
    assert client.info("memory")["mem_total_replication_buffers"] == "0"
    follow(start_server(), primary)
    client("SET", "k", "x" * 100_000)
    info = client.info()
    backlog, replicas = int(info["mem_replication_backlog"]), int(info["mem_clients_slaves"])
    assert backlog > 100_000
    assert int(info["mem_total_replication_buffers"]) == backlog + replicas
