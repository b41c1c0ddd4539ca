"""Sends seeded random commands to Ebb and to Redis, in both protocols, and compares them.

Each mismatch is printed as a few commands that show it on an empty server.
"""

import argparse
import itertools
import math
import shlex
import sys
import time
from random import Random

from tests.differential import table
from tests.differential.comparison import Comparison
from tests.differential.family import Family, Generator, load_families
from tests.harness import Server

_MOST_REPORTS = 5
_TABLE = "table"  # Not a family, but chosen like one.


def check(name: str, families: dict[str, Family], args: argparse.Namespace) -> bool:
    family = families[name]
    generator = Generator(family, families.values())
    random = Random(f"{name} {args.seed}")
    protocols = [args.protocol] if args.protocol else [2, 3]
    rounds = math.ceil(args.count / family.rules_per_round / len(family.flags) / len(protocols))
    events = ["--notify-keyspace-events", family.events] if family.events else []
    reported: set[str] = set()
    for setting in family.flags:
        flags = shlex.split(setting) + events
        ebb_flags = flags + shlex.split(args.server_flags)
        with Server(args.server, *ebb_flags) as ebb, Server(args.redis, *flags) as redis:
            for protocol, _ in itertools.product(protocols, range(rounds)):
                comparison = Comparison(ebb, redis, protocol, bool(events))
                mismatch = comparison.play(generator.round(random))
                if mismatch and mismatch.subject not in reported and len(reported) < _MOST_REPORTS:
                    reported.add(mismatch.subject)
                    print(f"{name}: {mismatch.subject} differs in RESP{protocol}", *flags)
                    print(comparison.shrink(mismatch), flush=True)
    return not reported


def check_table(families: dict[str, Family], args: argparse.Namespace) -> bool:
    with Server(args.server) as ebb, Server(args.redis) as redis:
        found = table.differences(ebb.connect(), redis.connect(), families, args.seed)
    for difference in found:
        print(f"{_TABLE}: {difference}")
    return not found


def main() -> int:
    families = load_families()
    names = [*families, _TABLE]
    parser = argparse.ArgumentParser(prog="python3 -m tests.differential", description=__doc__)
    parser.add_argument("--server", default="build/ebb-server", help="the binary under test")
    parser.add_argument("--server-flags", default="", help="such as '--io-threads 2'")
    parser.add_argument("--redis", required=True, help="Redis 8.8's redis-server")
    parser.add_argument("--protocol", type=int, choices=(2, 3), help="default: both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20_000, help="commands for each family")
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(names)}")
    args = parser.parse_args()
    if unknown := set(args.families) - set(names):
        parser.error(f"no such family: {', '.join(unknown)}")

    all_agree = True
    for name in args.families or names:
        start = time.monotonic()
        agrees = check_table(families, args) if name == _TABLE else check(name, families, args)
        verdict = "agrees" if agrees else "DIFFERS"
        print(f"{name}: {verdict} (seed {args.seed}, {time.monotonic() - start:.1f} s)", flush=True)
        all_agree &= agrees
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
