"""Measures the three expiry strategies, draws the plots in docs/ and prints a Markdown table.

Each server holds a million keys that live for an hour. On fresh servers, 10,000 more keys expire
each second; then a subscriber times such expiries; then a million more expire at once.
"""

import argparse
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.rig import Rig, figure, markdown_head, markdown_row
from bench.scenarios import EXPIRED_EVENTS, Aftermath, mass_expiry, steady_expiry
from tests.harness import Server

_STRATEGIES = ("exact", "periodic", "lazy")
_STEADY_SECONDS = 2
_LAG_KEYS = 10_000
_LAG_WINDOW_MS = 1000
_LAG_PATIENCE_MS = 1500
_MASS_PATIENCE_SECONDS = 3


@dataclass(frozen=True)
class Findings:
    steady: Aftermath
    lag: dict[str, float]
    mass: Aftermath


# A late event counts as coming when the subscriber gave up, so lags that long are lower bounds.
_FIGURES: dict[str, Callable[[Findings], float]] = {
    "Steady: most dead keys held": lambda f: max(dead for _, dead in f.steady.held),
    "Steady: server CPU, %": lambda f: f.steady.cpu_seconds * 100 / _STEADY_SECONDS,
    "Steady: events that came, %": lambda f: f.lag["seen"] * 100 / _LAG_KEYS,
    "Steady: event lag p50, ms": lambda f: f.lag["p50"],
    "Steady: event lag p99, ms": lambda f: f.lag["p99"],
    "Mass: watched for, ms": lambda f: f.mass.held[-1][0] * 1000,
    "Mass: dead keys held by then": lambda f: f.mass.held[-1][1],
    "Mass: server CPU, ms": lambda f: f.mass.cpu_seconds * 1000,
    "Mass: GET p99, ms": lambda f: f.mass.waits["p99"],
    "Mass: longest GET, ms": lambda f: f.mass.waits["max"],
}


def measure(rig: Rig, binary: str, *flags: str) -> Findings:
    @contextlib.contextmanager
    def populated(*more_flags: str) -> Iterator[Server]:
        with rig.serve(binary, *flags, *more_flags) as server:
            rig.fill(server, rig.keys(1), rig.set_for_an_hour)
            yield server

    with populated() as server:
        steady = steady_expiry(rig, server, per_ms=10, seconds=_STEADY_SECONDS)
    with populated(*EXPIRED_EVENTS) as server:
        lag = rig.probe(server.port, "lag", _LAG_KEYS, _LAG_WINDOW_MS, _LAG_PATIENCE_MS)
    with populated() as server:
        mass = mass_expiry(rig, server, rig.keys(1), _MASS_PATIENCE_SECONDS)
    return Findings(steady, lag, mass)


def plot_held(axes: Axes, title: str, runs: dict[str, Aftermath]) -> None:
    for name, run in runs.items():
        axes.plot([at for at, _ in run.held], [dead / 1000 for _, dead in run.held], label=name)
    axes.set(title=title, xlabel="seconds since the first deadline", ylabel="thousands")
    axes.legend(frameon=False)


def plot_bars(axes: Axes, title: str, findings: dict[str, Findings], log: bool = False) -> None:
    values = [_FIGURES[title](found) for found in findings.values()]
    colours = [f"C{index}" for index in range(len(values))]
    axes.bar_label(
        axes.bar(list(findings), values, color=colours, log=log), [figure(v) for v in values]
    )
    axes.set(title=title)
    axes.margins(y=0.15)


def draw(findings: dict[str, Findings], path: Path) -> None:
    page = Figure(figsize=(12, 6.5), layout="constrained")
    steady, mass = page.subplots(2, 3)
    plot_held(steady[0], "Steady: dead keys held", {n: f.steady for n, f in findings.items()})
    plot_bars(steady[1], "Steady: event lag p99, ms", findings, log=True)
    plot_bars(steady[2], "Steady: server CPU, %", findings)
    plot_held(mass[0], "Mass: dead keys held", {n: f.mass for n, f in findings.items()})
    plot_bars(mass[1], "Mass: GET p99, ms", findings, log=True)
    plot_bars(mass[2], "Mass: server CPU, ms", findings)
    steady[1].set_xlabel(f"the subscriber gives up {_LAG_PATIENCE_MS:,} ms after the last deadline")
    mass[2].set_xlabel(f"until all are gone, or for {_MASS_PATIENCE_SECONDS} s; GETs included")
    for axes in page.axes:
        axes.spines[["top", "right"]].set_visible(False)
    page.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.expiry_strategies", description=__doc__)
    Rig.add_arguments(parser)
    parser.add_argument("--plot", type=Path, default=Path("docs/expiry-strategies.png"))
    args = parser.parse_args()
    rig = Rig.set_up(args)

    ebb, *peers = rig.binaries.items()
    findings = {name: measure(rig, ebb[1], "--expiry-strategy", name) for name in _STRATEGIES}
    findings |= {name: measure(rig, binary) for name, binary in peers}
    print(markdown_head("", *findings))
    for title, pick in _FIGURES.items():
        print(markdown_row(title, *(figure(pick(found)) for found in findings.values())))
    draw(findings, args.plot)


if __name__ == "__main__":
    main()
