"""Times every command beside Redis and Valkey, and prints a Markdown table.

The figure is the server's processor time for a command, in microseconds, which stays true where
the client is the limit. It includes work that the server puts off, such as freeing. Each is
the least of three rounds, in which the servers take turns.
"""

import argparse
import math
import re
import resource
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from bench.rig import ROUNDS, BenchError, Rig, Row, address_of, call
from bench.sweep.plan import DataSet, Load, data_sets
from tests.harness import Server

_FLAGS = ("--unixsocket", "socket", "--tcp-backlog", 4096)
# A round with fewer goes on for longer. Its first command finds memory cold, and would weigh more
# on the server that got through fewer.
_AMPLE_REPLIES = 30


def settled_cpu_seconds(server: Server) -> float:
    """Waits for the server to finish what it has put off."""
    quiet = 0.002
    before, now = -math.inf, server.cpu_seconds()
    while now - before > quiet / 10:
        time.sleep(quiet)
        before, now = now, server.cpu_seconds()
    return now


def cost(rig: Rig, server: Server, data: DataSet, load: Load, seconds: float) -> float:
    address = str(server.directory / "socket") if load.over_unix else address_of(server)
    # Or connecting would outweigh the commands.
    seconds *= 10 if data.tls else max(1, load.connections / 250)
    shape = (load.connections, load.depth, 10**data.key_digits, seconds)
    before = settled_cpu_seconds(server)
    replies = 0.0
    patience = time.monotonic() + 10 * seconds
    while replies == 0 or (replies < _AMPLE_REPLIES and time.monotonic() < patience):
        replies += rig.probe(address, "load", *shape, command=data.expand(load))["replies"]
    return (settled_cpu_seconds(server) - before) * 1e6 / replies


def peer_cost(rig: Rig, server: Server, data: DataSet, load: Load, seconds: float) -> float:
    """Infinite if the peer lacks the command, or one of its options."""
    try:
        return cost(rig, server, data, load, seconds)
    except BenchError as error:
        lack = r"unknown (\w+ )?command|syntax error|wrong number of arguments"
        if re.search(lack, str(error), re.IGNORECASE):
            return math.inf
        raise


def name_of(data: DataSet, load: Load) -> str:
    return f"`{re.sub('[{}]', '', load.line)}`, {load.note or data.name}"


def sweep(rig: Rig, only: str, seconds: float) -> Iterator[Row]:
    for data in data_sets():
        loads = [load for load in data.loads if re.search(only, name_of(data, load))]
        if not loads:
            continue
        with rig.filled(0, "PING", *_FLAGS, tls=data.tls) as (ebb, *peers):
            for server in (ebb, *peers):
                for command in data.setup:
                    call(server, *command)
            for load in loads:
                rounds = [
                    [cost(rig, ebb, data, load, seconds)]
                    + [peer_cost(rig, peer, data, load, seconds) for peer in peers]
                    for _ in range(ROUNDS)
                ]
                yield Row(name_of(data, load), [min(costs) for costs in zip(*rounds, strict=True)])


def untimed_commands(rig: Rig) -> list[str]:
    """Those of Ebb's table that no line of the sweep sends."""
    sent = {w for data in data_sets() for load in data.loads for w in re.split("[ ']", load.line)}
    with rig.serve(rig.binaries["Ebb"]) as server:
        names = {name.decode().upper().split("|")[0] for name in call(server, "COMMAND", "LIST")}
    return sorted(names - sent)


def draw(gains: list[float], path: Path) -> None:
    page = Figure(figsize=(8, 3.2), layout="constrained")
    axes = page.subplots()
    axes.plot(sorted(gains))
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.set(xlabel="rows, worst first", ylabel="gain over the better peer", yscale="log")
    ticks = [0.5, 1, 2, 5, 10, 100]
    axes.set_yticks(ticks, [f"{tick}x" for tick in ticks])
    axes.spines[["top", "right"]].set_visible(False)
    page.savefig(path, dpi=90)


def print_summary(rig: Rig, rows: list[Row]) -> None:
    compared = sorted((row for row in rows if math.isfinite(row.gain)), key=lambda row: row.gain)
    if compared:
        gains = [row.gain for row in compared]
        print(f"\nThe ten worst:\n\n{rig.table_head}", *compared[:10], sep="\n")
        print(f"\n{len(gains)} rows with a peer, {sum(g < 1 for g in gains)} under 1x.", end=" ")
        print(f"Geometric mean {statistics.geometric_mean(gains):.2f}x.")
    print(f"{len(rows) - len(compared)} rows without a peer.")
    print("Not timed:", *untimed_commands(rig))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.sweep", description=__doc__)
    Rig.add_arguments(parser)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--seconds", type=float, default=0.03, help="of each round")
    parser.add_argument("--plot", type=Path, help="where to draw the gains")
    args = parser.parse_args()
    if not args.redis and not args.valkey:
        parser.error("there is no peer: give --redis or --valkey")
    rig = Rig.set_up(args)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print(rig.table_head)
    rows = []
    for row in sweep(rig, args.only, args.seconds):
        print(row, flush=True)
        rows.append(row)
    print_summary(rig, rows)
    if args.plot:
        draw([row.gain for row in rows if math.isfinite(row.gain)], args.plot)


if __name__ == "__main__":
    main()
