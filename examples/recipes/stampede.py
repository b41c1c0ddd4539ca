"""Many clients miss one hot key together. With a lease, the database sees one query."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from common import Database, connect, size

store = connect()


def read_plainly(database: Database) -> str | None:
    if (value := store.get("hot")) is None:
        value = database.query(0)
        store.set("hot", value, ex=60)
    return None if value is None else str(value)


def read_with_lease(database: Database) -> str | None:
    while True:
        state, detail = store.execute_command("GETLEASE", "hot", 10_000, "WAIT", 1000)
        if state == "hit":
            return str(detail)
        if state == "fill":
            value = database.query(0)
            store.execute_command("SETLEASE", "hot", detail, value, "EX", 60)
            return value


def queries_for(read: Callable[[Database], str | None], clients: int) -> int:
    database = Database(rows=1, seconds=0.5)
    together = threading.Barrier(clients)

    def client(_: int) -> str | None:
        together.wait()
        return read(database)

    store.delete("hot")
    with ThreadPoolExecutor(clients) as pool:
        assert set(pool.map(client, range(clients))) == {"row 0"}
    return database.queries


print("queries with GET and SET:", queries_for(read_plainly, size(200)))
print("queries with a lease:", queries_for(read_with_lease, size(200)))
