"""A rate limiter in Lua."""

from collections.abc import Iterator

from bench.rig import Rig, Row, call

_LIMITER = """
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], 60) end
return count
"""


def rows(rig: Rig) -> Iterator[Row]:
    with rig.filled(0, "PING") as servers:
        (digest,) = {call(server, "SCRIPT", "LOAD", _LIMITER).decode() for server in servers}
        command = f"EVALSHA {digest} 1 {rig.key}"
        yield rig.rates("EVALSHA rate limiter", servers, command, rig.keys(1))
