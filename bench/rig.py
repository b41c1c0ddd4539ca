"""What the benchmarks share: pinned servers, the probe, and ways to measure servers in turn."""

import argparse
import contextlib
import json
import math
import os
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.harness import Error, Reply, Server, Word
from tests.harness.tls import Authority

HOUR = "EX 3600"
ROUNDS = 3

_CPUS = sorted(os.sched_getaffinity(0))
ON_SERVER_CPU = ("taskset", "-c", str(_CPUS[0]))


class BenchError(Exception):
    """A measurement is void."""


def call(server: Server, *words: Word) -> Reply:
    with server.connect(timeout=120) as client:
        reply = client(*words)
    if isinstance(reply, Error):
        raise BenchError(f"{words[0]!r}: {reply.text}")
    return reply


def address_of(server: Server) -> str:
    """As the probe takes it."""
    return f"tls:{server.port}" if server.tls_context else str(server.port)


def markdown_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def markdown_head(*titles: str) -> str:
    return markdown_row(*titles) + "\n|---|" + "---:|" * (len(titles) - 1)


def figure(value: float) -> str:
    if math.isinf(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"


@dataclass(frozen=True)
class Row:
    name: str
    figures: list[float]  # Ebb's, then each peer's.
    higher_is_better: bool = False

    @property
    def gain(self) -> float:
        """How many times better Ebb is than the better peer; infinite if that has no meaning."""
        own, *peers = self.figures
        if not peers or own <= 0:
            return math.inf
        return own / max(peers) if self.higher_is_better else min(peers) / own

    def __str__(self) -> str:
        gain = f"{self.gain:,.2f}x" if math.isfinite(self.gain) else "-"
        return markdown_row(self.name, *map(figure, self.figures), gain)


@dataclass(frozen=True)
class Rig:
    binaries: dict[str, str]  # By name, Ebb first.
    probe_binary: str
    scale: float
    key: str  # In the probe's notation, with '#' for its number.
    value: str

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--server", default="build/ebb-server")
        parser.add_argument("--redis", help="a redis-server to measure beside it")
        parser.add_argument("--valkey", help="a valkey-server to measure beside it")
        parser.add_argument("--probe", default="build/ebb-probe", help="built by `make bench`")
        parser.add_argument("--scale", type=float, default=1, help="multiplies every key count")
        parser.add_argument("--key-size", type=int, default=16, help="11 or more")
        parser.add_argument("--value-size", type=int, default=32)

    @staticmethod
    def set_up(args: argparse.Namespace) -> "Rig":
        """Also moves this process off the servers' core."""
        os.sched_setaffinity(0, _CPUS[-1:])
        binaries = {"Ebb": args.server, "Redis": args.redis, "Valkey": args.valkey}
        return Rig(
            binaries={name: binary for name, binary in binaries.items() if binary},
            probe_binary=args.probe,
            scale=args.scale,
            key=":".rjust(args.key_size - 10, "k") + "#" * 10,
            value="v" * args.value_size,
        )

    @property
    def table_head(self) -> str:
        return markdown_head("", *self.binaries, "Gain")

    @property
    def set_for_an_hour(self) -> str:
        return f"SET {self.key} {self.value} {HOUR}"

    def keys(self, millions: float) -> int:
        return int(millions * self.scale * 1e6)

    @contextlib.contextmanager
    def serve(self, binary: str, *flags: object, tls: bool = False) -> Iterator[Server]:
        with tempfile.TemporaryDirectory() as scratch:
            identity = Authority(Path(scratch)).issue("server") if tls else None
            flags += ("--tls-auth-clients", "no") if tls else ()
            with Server(binary, *flags, wrapper=ON_SERVER_CPU, tls=identity) as server:
                yield server
                server.kill()

    def probe(
        self, port: int | str, mode: str, *numbers: float, command: str = ""
    ) -> dict[str, float]:
        argv = [self.probe_binary, mode, str(port), *map(str, numbers), *shlex.split(command)]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode:
            raise BenchError(done.stderr.strip())
        return dict(json.loads(done.stdout))

    def fill(self, server: Server, keys: int, command: str) -> None:
        self.probe(address_of(server), "fill", keys, command=command)

    @contextlib.contextmanager
    def filled(
        self, keys: int, command: str, *flags: object, tls: bool = False
    ) -> Iterator[list[Server]]:
        """One server of each binary, after `command` has run on it for each key."""
        with contextlib.ExitStack() as stack:
            servers = [
                stack.enter_context(self.serve(b, *flags, tls=tls)) for b in self.binaries.values()
            ]
            for server in servers:
                self.fill(server, keys, command)
            yield servers

    def each(
        self, measure: Callable[[Server], list[float]], *flags: object, rounds: int = 1
    ) -> list[list[float]]:
        """Medians of what `measure` finds on fresh servers: a list a figure, an item a binary."""
        runs: dict[str, list[list[float]]] = {name: [] for name in self.binaries}
        for _ in range(rounds):
            for name, binary in self.binaries.items():
                with self.serve(binary, *flags) as server:
                    runs[name].append(measure(server))
        by_binary = [_medians(found) for found in runs.values()]
        return [list(figures) for figures in zip(*by_binary, strict=True)]

    def rate(self, port: int | str, command: str, keys: int, depth: int) -> float:
        """Thousands of commands a second, over 32 connections."""
        found = self.probe(port, "load", 32, depth, keys, 0.7, command=command)
        if command.rpartition(";; ")[2].startswith("GET ") and found["nils"]:
            raise BenchError("a key that was set is missing")
        return found["rate"] / 1000

    def rates(
        self, name: str, servers: list[Server], command: str, keys: int, depth: int = 64
    ) -> Row:
        """Median rates. The servers take turns, so that a slow spell is shared among them."""
        runs = [
            [self.rate(address_of(s), command, keys, depth) for s in servers] for _ in range(ROUNDS)
        ]
        return Row(f"{name}, k/s", _medians(runs), higher_is_better=True)


def _medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]
