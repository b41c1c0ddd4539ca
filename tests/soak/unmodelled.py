"""Rounds of every command that the differential tester knows, under a rule and a jumping clock.

No model says what they should leave, but the replica and the log must both agree with the primary.
"""

import contextlib
from collections import Counter
from random import Random

from tests.differential.family import Family, Generator, load_families
from tests.differential.terms import between
from tests.harness import encode
from tests.soak.checks import settled_contents
from tests.soak.clock import Clock
from tests.soak.failure import expect
from tests.soak.modelled import start_job
from tests.soak.pair import Pair

RULE = "k ttl 2s maxttl 2h jitter 30 sliding feed dead maxlen 50"

# What Redis lacks, and the short lives that cannot be compared with it.
_OWN = Family(
    terms={"life": between(1, 3000), "owner": ["ann", "bob"]},
    rules=[
        "PEXPIRE <key> <life>",
        "HPEXPIRE <key> <life> FIELDS #<member>...",
        "(SPEXPIRE | ZPEXPIRE) <key> <life> MEMBERS #<member>...",
        "SADDEX <key> 1 <member>...",
        "BF.MADD <key> <member>...",
        "LOCK <key> <owner> <life>",
        "UNLOCK <key> <owner>",
        "GETLEASE <key> <life>",
        "XADD <key> (IDMP <owner> <member> | IDMPAUTO <owner>) * field <member>",
    ],
    rules_per_round=40,
)
# Others' commands wake these, and what they then do must be journalled too.
_WAITS = [
    "BLMOVE k1 k2 LEFT RIGHT 0",
    "BZPOPMIN k3 0",
    "XREADGROUP GROUP g waiter BLOCK 0 STREAMS k1 >",
    "LOCK k4 waiter 500 WAIT 60000",
    "GETLEASE k2 500 WAIT 60000",
]
_FAMILIES = load_families()
_GENERATORS = [
    Generator(family, _FAMILIES.values())
    for name, family in _FAMILIES.items()
    if name not in ("admin", "pubsub")
]
_OWN_GENERATOR = Generator(_OWN, _FAMILIES.values())


def play_round(
    pair: Pair, clock: Clock, random: Random, tally: Counter[str], may_restart: bool
) -> None:
    steps = random.choice(_GENERATORS).round(random)
    for step in _OWN_GENERATOR.round(random):
        steps.insert(random.randrange(len(steps)), step)
    with pair.primary.connect() as client, contextlib.ExitStack() as waiters:
        for wait in _WAITS:
            waiter = waiters.enter_context(pair.client_to_drop())
            waiter.send_raw(encode(*wait.split()) * 10)
        waiters.enter_context(pair.replica.connect()).send(
            "XREAD", "BLOCK", 0, "STREAMS", "k3", "$"
        )
        for step in steps:
            client.pipeline(step.commands)
            tally["commands"] += len(step.commands)
            if random.random() < 0.1:
                clock.jump(random.randint(-200, 600))
            if random.random() < 0.005:
                start_job(pair, random, tally)
    pair.await_dropped_clients()
    before = settled_contents(pair)
    if may_restart:
        with pair.crash():
            tally["crash"] += 1
        expect("the data after a crash", settled_contents(pair), before)
