"""Replays traces as a cache-aside application would, and plots miss ratio against memory.

A trace is an xz file of key numbers, one a line. Each server gets the same bytes of maxmemory above
its own idle used_memory.
"""

import argparse
import lzma
from pathlib import Path

from matplotlib.figure import Figure

from tests.harness import Client, Server

_BUDGETS_KIB = (256, 512, 1024, 2048, 4096)
_KEYS_PER_REQUEST = 16
_VALUE = b"v" * 100

Requests = list[list[bytes]]


def load(path: Path, most: int) -> Requests:
    keys = [b"obj:%08d" % int(word) for word in lzma.decompress(path.read_bytes()).split()[:most]]
    return [keys[at : at + _KEYS_PER_REQUEST] for at in range(0, len(keys), _KEYS_PER_REQUEST)]


def count_misses(client: Client, keys: list[bytes]) -> int:
    """A key that is repeated within one request misses at most once."""
    distinct = list(dict.fromkeys(keys))
    values = client("MGET", *distinct)
    assert isinstance(values, list)
    missing = [key for key, value in zip(distinct, values, strict=True) if value != _VALUE]
    if missing:
        client("MSET", *(word for key in missing for word in (key, _VALUE)))
    return len(missing)


def miss_percent(binary: str, policy: str, budget_kib: int, requests: Requests) -> float:
    with Server(binary, "--maxmemory-policy", policy) as server, server.connect() as client:
        idle = int(client.info("memory")["used_memory"])
        client("CONFIG", "SET", "maxmemory", str(idle + budget_kib * 1024))
        misses = sum(count_misses(client, keys) for keys in requests)
    return 100 * misses / sum(map(len, requests))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.miss_ratio", description=__doc__)
    parser.add_argument("--server", default="build/ebb-server")
    parser.add_argument("--redis", required=True, help="a redis-server to measure beside it")
    parser.add_argument("--requests", type=int, default=200_000, help="taken from each trace")
    parser.add_argument("--plot", type=Path, default=Path("docs/miss-ratio.png"))
    parser.add_argument("traces", nargs="+", type=Path)
    args = parser.parse_args()
    contenders = {
        "Ebb allkeys-adaptive": args.server,
        "Ebb allkeys-lru": args.server,
        "Redis allkeys-lru": args.redis,
        "Redis allkeys-lfu": args.redis,
    }

    page = Figure(figsize=(3.2 * len(args.traces), 3.6), layout="constrained")
    plots = page.subplots(1, len(args.traces), squeeze=False)[0]
    for axes, path in zip(plots, args.traces, strict=True):
        requests = load(path, args.requests)
        for name, binary in contenders.items():
            curve = [miss_percent(binary, name.split()[1], kib, requests) for kib in _BUDGETS_KIB]
            print(path.stem, name, *(f"{percent:.1f}" for percent in curve), flush=True)
            axes.plot(_BUDGETS_KIB, curve, "-" if binary == args.server else "--", label=name)
        axes.set(title=path.stem, xlabel="KiB for data", xscale="log")
        axes.set_xticks(_BUDGETS_KIB, map(str, _BUDGETS_KIB))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    page.axes[0].set_ylabel("misses, %")
    page.axes[0].legend(frameon=False, fontsize="small")
    page.savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
