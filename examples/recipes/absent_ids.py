"""Lookups of ids that do not exist always miss the cache. A Bloom filter turns them away."""

from collections.abc import Iterable

from common import Database, connect, size

BATCH = 1000
store = connect()
rows = size(20_000)


def batches(ids: range) -> Iterable[range]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))


def queries_for(ids: range, filtered: bool) -> int:
    database = Database(rows, seconds=0.0001)
    for batch in batches(ids):
        known = store.bf().mexists("ids", *batch) if filtered else [True] * len(batch)
        for row, may_exist in zip(batch, known, strict=True):
            if may_exist and store.get(f"row:{row}") is None:
                database.query(row)
    return database.queries


store.delete("ids")
store.bf().create("ids", 0.01, rows)
for batch in batches(range(rows)):
    store.bf().madd("ids", *batch)

absent = range(rows, 2 * rows)
print("queries without the filter:", queries_for(absent, filtered=False))
print("queries with the filter:", queries_for(absent, filtered=True))
