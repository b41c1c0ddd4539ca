"""Many small hashes and lists, one large set and sorted set, and the death of a huge set."""

from collections.abc import Iterator

from bench.rig import ROUNDS, Rig, Row, call
from tests.harness import Server


def rows(rig: Rig) -> Iterator[Row]:
    keys = rig.keys(0.1)
    hset, sadd, zadd = f"HSET h:##### f% {rig.value}", "SADD s m:%%%%%%", "ZADD z %%%%%% m:%%%%%%"
    lmove = "LMOVE l:##### l:##### LEFT RIGHT"
    for kind, write, commands in [
        ("Hashes", hset, [hset, "HGETALL h:#####"]),
        ("Lists", f"RPUSH l:##### {rig.value}", ["LRANGE l:##### 0 9", lmove]),
        ("Set", sadd, [sadd, "SISMEMBER s m:%%%%%%"]),
        ("Sorted set", zadd, [zadd, "ZRANK z m:%%%%%%"]),
    ]:
        with rig.filled(keys * 10, write) as servers:
            yield Row(f"{kind}: RSS, MB", [server.rss() / 1e6 for server in servers])
            for command in commands:
                yield rig.rates(f"{kind}: {command.split()[0]}", servers, command, keys)

    def stall(server: Server) -> list[float]:
        rig.fill(server, rig.keys(3), f"SADD big {rig.key}")
        call(server, "PEXPIRE", "big", 300)
        return [rig.probe(server.port, "pulse", 1.5)["max"]]

    yield Row("A huge set expires: longest wait, ms", rig.each(stall, rounds=ROUNDS)[0])
