"""Runs `redis-benchmark -t ping,set,get,incr,mset` on each server, and prints a Markdown table.

That client often needs more of its core than the server does, so the table also has the processor
time that each server spent on a request.
"""

import argparse
import csv
import subprocess

from bench.rig import Rig, Row
from tests.harness import Server

_TESTS = ("ping_inline", "ping_mbulk", "set", "get", "incr", "mset")

# Requests in a run, by pipeline depth.
_REQUESTS = {1: 100_000, 16: 800_000}


def measure(rig: Rig, client: str, server: Server, test: str, depth: int) -> tuple[float, float]:
    """Thousands of requests a second, and the server's microseconds for each."""
    requests = int(_REQUESTS[depth] * rig.scale)
    options = {"-t": test, "-P": depth, "-n": requests, "-r": rig.keys(0.1), "-d": len(rig.value)}
    argv = [client, "--csv", "-h", "127.0.0.1", "-p", str(server.port)]
    argv += [str(word) for option in options.items() for word in option]
    cpu_before = server.cpu_seconds()
    (result,) = csv.DictReader(subprocess.check_output(argv, text=True).splitlines())
    return float(result["rps"]) / 1000, (server.cpu_seconds() - cpu_before) * 1e6 / requests


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.redis_benchmark", description=__doc__)
    Rig.add_arguments(parser)
    parser.add_argument("--client", default="redis-benchmark", help="where redis-benchmark is")
    args = parser.parse_args()
    rig = Rig.set_up(args)

    print(rig.table_head)
    with rig.filled(0, "PING") as servers:
        for depth in _REQUESTS:
            for test in _TESTS:
                found = [measure(rig, args.client, server, test, depth) for server in servers]
                name = f"{test.upper()}, pipeline {depth}"
                print(Row(f"{name}, k/s", [rate for rate, _ in found], higher_is_better=True))
                print(Row(f"{name}, server CPU µs", [cpu for _, cpu in found]), flush=True)


if __name__ == "__main__":
    main()
