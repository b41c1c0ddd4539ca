"""Measures Ebb beside Redis and Valkey, and prints a Markdown table.

Each module in suites/ is a suite: it defines `rows(rig)`. Gain is against the better peer.
"""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from bench.rig import BenchError, Rig


def main() -> int:
    suites = [m.name for m in pkgutil.iter_modules([str(Path(__file__).with_name("suites"))])]
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    Rig.add_arguments(parser)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(suites)}")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no such suite: {', '.join(unknown)}")

    rig = Rig.set_up(args)
    print(rig.table_head)
    status = 0
    for name in args.suites or suites:
        try:
            for row in importlib.import_module(f"bench.suites.{name}").rows(rig):
                print(row, flush=True)
        except (BenchError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
