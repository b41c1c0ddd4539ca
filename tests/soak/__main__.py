"""Soaks a primary and its replica in seeded commands, clock jumps and faults.

Each epoch starts with no keys, plays some rounds, flushes, and checks that memory has come back.
The seed and the epoch's number fix its commands and faults, though not how they race.
"""

import argparse
import itertools
import shlex
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from tests.harness import Server
from tests.harness.replication import NO_SYNC_DELAY
from tests.harness.server import is_sanitized
from tests.soak import unmodelled
from tests.soak.checks import MemoryWatch
from tests.soak.clock import Clock
from tests.soak.failure import expect
from tests.soak.model import RULES, Model
from tests.soak.modelled import ModelledRounds
from tests.soak.pair import Pair

_MODELLED_ROUNDS = 12
_UNMODELLED_ROUNDS = 3
# A restart hides a slow leak, so every other stretch of this many epochs has none.
_STRETCH = 20


def server_flags() -> list[object]:
    flags = "--appendonly yes --auto-aof-rewrite-min-size 2mb --enable-debug-command yes"
    flags += f" --rule {unmodelled.RULE}"
    for prefix, rule in RULES.items():
        flags += f" --rule {prefix.decode()}: {rule.options}" if rule.options else ""
    return [*NO_SYNC_DELAY, *flags.split()]


def soak(pair: Pair, clock: Clock, args: argparse.Namespace) -> None:
    expect("the server's clock", int(pair.client("TIME")[0]), clock.now // 1000)
    memory = MemoryWatch(pair.primary, is_sanitized(args.server))
    tally: Counter[str] = Counter()
    stop_at = time.monotonic() + args.seconds
    last_token = 0
    for epoch in itertools.count(args.first_epoch):
        random = Random(f"{args.seed} {epoch}")
        may_restart = epoch // _STRETCH % 2 == 0
        try:
            model = Model(clock.now, last_token)
            rounds = ModelledRounds(pair, clock, model, random, tally)
            for _ in range(_MODELLED_ROUNDS):
                rounds.play_round(may_restart)
            last_token = model.last_token
            for _ in range(_UNMODELLED_ROUNDS):
                unmodelled.play_round(pair, clock, random, tally, may_restart)
            pair.client.pipeline([("FLUSHALL",), ("FUNCTION", "FLUSH")])
            pair.catch_up()
            for server in pair.primary, pair.replica:
                memory.check(server)
                expect("a failed link", "cannot apply" in server.log, False)
        except Exception as error:
            for role, server in ("primary", pair.primary), ("replica", pair.replica):
                error.add_note(f"\nThe {role}'s log ends:\n{server.log[-1500:]}")
            error.add_note(f"To try it again: --seed {args.seed} --first-epoch {epoch}")
            raise
        tally["epochs"] += 1
        if time.monotonic() > stop_at:
            break
    print(f"Passed, with seed {args.seed}:", ", ".join(f"{n} {what}" for what, n in tally.items()))
    resident = memory.first_resident / 1e6, memory.most_resident / 1e6
    print("Resident when empty: {:.0f} MB at first, {:.0f} MB at most".format(*resident))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tests.soak", description=__doc__)
    parser.add_argument("--server", default="build/ebb-server", help="the binary under test")
    parser.add_argument("--server-flags", default="", help="such as '--io-threads 2'")
    parser.add_argument("--seconds", type=float, default=60, help="then it finishes its epoch")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first-epoch", type=int, default=0)
    args = parser.parse_args()

    flags = [*server_flags(), *shlex.split(args.server_flags)]
    with tempfile.TemporaryDirectory() as scratch:
        clock = Clock(Path(scratch))
        first, second = (Server(args.server, *flags, wrapper=clock.wrapper) for _ in range(2))
        with first, second:
            soak(Pair(first, second), clock, args)


if __name__ == "__main__":
    main()
