"""String commands from a user who is held to some commands and key patterns."""

from collections.abc import Iterator

from bench.rig import Rig, Row, call

# The keys fall under the last of the patterns.
_RULES = "on >secret ~session:* ~cart:* ~k* +@read +@write +ping -@dangerous"


def rows(rig: Rig) -> Iterator[Row]:
    keys = rig.keys(2)
    with rig.filled(keys, rig.set_for_an_hour) as servers:
        for server in servers:
            call(server, "ACL", "SETUSER", "app", *_RULES.split())
        for name, command in [("GET", f"GET {rig.key}"), ("SET EX", rig.set_for_an_hour)]:
            logged_in = f"AUTH app secret ;; {command}"
            yield rig.rates(f"{name} by a restricted user, pipeline 64", servers, logged_in, keys)
