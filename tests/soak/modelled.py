"""Rounds in which the model knows every reply, every key and every entry of the feed."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from random import Random

from tests.contents import replicated_contents
from tests.harness import Error, Word, encode
from tests.harness.client import to_bytes
from tests.soak import checks
from tests.soak.clock import Clock
from tests.soak.commands import Interpreter, draw, names_for
from tests.soak.failure import expect
from tests.soak.model import DATABASES, FEED, RULES, Key, Model
from tests.soak.pair import Pair

Fault = Callable[[], AbstractContextManager[object]]

_POLICIES = ["noeviction", "volatile-ttl"]
_POLICIES += [
    f"{scope}-{ranking}"
    for scope in ("allkeys", "volatile")
    for ranking in ("lru", "lfu", "lrm", "random", "adaptive")
]
_PROGRESS = b"protected:progress"
_BALLAST = b"protected:ballast"
_CROWD_LIFE = 1000


class ModelledRounds:
    """Starts on empty servers. `tally` counts what has happened."""

    def __init__(
        self, pair: Pair, clock: Clock, model: Model, random: Random, tally: Counter[str]
    ) -> None:
        self._pair, self._clock, self._model = pair, clock, model
        self._random, self._tally = random, tally
        self._db = 0
        for db, feed in model.feeds:
            group = "XGROUP", "CREATE", feed, "soak", "$", "MKSTREAM"
            expect("XGROUP", pair.client.pipeline([("SELECT", db), group]), ["OK", "OK"])

    def play_round(self, may_restart: bool) -> None:
        """The clock goes forward once: after two jumps, what is fed would depend on timing."""
        random, pair = self._random, self._pair
        self._db = random.choice(DATABASES)
        if random.random() < 0.1:
            self._clock.jump(-random.randint(1, 20_000))
            self._model.move_clock(self._clock.now)
            self._tally["jumps back"] += 1
        if random.random() < 0.1:
            self._run_short_of_memory()

        lease = self._take_lease()
        self._play(draw(random, random.choice([10, 300])))
        jump = int(10 ** random.uniform(0, 4.2))
        if random.random() < 0.1:
            self._add_crowd()
            jump += _CROWD_LIFE
        timer_is_off = random.random() < 0.3  # Then it is commands that come upon the dead.
        pair.client("DEBUG", "SET-ACTIVE-EXPIRE", int(not timer_is_off))
        start_job(pair, random, self._tally)

        fault = self._choose_fault(may_restart)
        self._tally[fault.__name__.strip("_").replace("_", " ")] += 1
        early = random.choice([0, jump])
        self._clock.jump(early)
        self._model.move_clock(self._clock.now)
        leader = pair.primary.process
        with fault():
            self._clock.jump(jump - early)
        self._model.move_clock(self._clock.now)
        if pair.primary.process is not leader:
            self._model.leases.clear()

        if timer_is_off:
            pair.catch_up()
            shown = replicated_contents(pair.replica)
            checks.check_contents("what the replica shows", shown, self._model)
        self._play(draw(random, 100))
        self._play([("SETLEASE", *lease, "filled")])
        self._check()

    def _choose_fault(self, may_restart: bool) -> Fault:
        pair = self._pair
        faults: list[Fault] = [self._dropped_clients, pair.broken_link, pair.failover]
        if may_restart:
            faults += [self._crash, self._crash_and_promotion]
            faults += [pair.restart_from_snapshot, pair.crash_of_replica]
        return self._random.choice(faults)

    def _play(self, commands: Sequence[Sequence[Word]]) -> None:
        interpreter = Interpreter(self._model, self._db)
        replies = self._pair.client.pipeline([("SELECT", self._db), *commands])[1:]
        for command, reply in zip(commands, replies, strict=True):
            expect(command, reply, interpreter.run(list(map(to_bytes, command)), reply))
        self._tally["commands"] += len(commands)

    def _check(self) -> None:
        for server in self._pair.primary, self._pair.replica:
            with server.connect() as client:
                client("DEBUG", "SET-ACTIVE-EXPIRE", 1)
        self._tally["fed"] += sum(self._model.feeds[db, FEED].total() for db in DATABASES)
        checks.check_deaths(self._pair.client, self._model)
        checks.check_contents("the data", checks.settled_contents(self._pair), self._model)

    def _take_lease(self) -> tuple[bytes, bytes]:
        name = self._random.choice([b"plain:leased", *names_for("string")[:2]])
        life = self._random.randint(1, 10_000)
        self._play([("DEL", name)])
        state, token = self._pair.client("GETLEASE", name, life)
        expect("GETLEASE", state, b"fill")
        self._model.leases[self._db, name] = self._clock.now + life
        return name, token

    def _add_crowd(self) -> None:
        """Enough to grow the table, and for their deaths to be under way when the fault comes."""
        random = self._random
        names = [b"%b:%d" % (random.choice([b"fed", b"plain"]), n) for n in range(5000)]
        lives = range(1, _CROWD_LIFE)
        self._play([("SET", name, name * 20, "PX", random.choice(lives)) for name in names])

    def _run_short_of_memory(self) -> None:
        """The server chooses its victims. The model checks that each was fair game."""
        random, client, model = self._random, self._pair.client, self._model
        policy = random.choice(_POLICIES)
        # The ballast keeps the feeds under their quarter of the limit, so every victim is fed.
        ballast = "SETRANGE", _BALLAST, 4 << 20, "."
        client.pipeline([("SELECT", self._db), ballast, ("CONFIG", "RESETSTAT")])
        limit = int(client.info("memory")["used_memory"]) + random.randint(-10_000, 30_000)
        limiting = client("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", limit)
        expect("CONFIG SET", limiting, "OK")
        for _ in range(60):
            name = b"%b:%x" % (random.choice(list(RULES)), random.getrandbits(64))
            command = [b"SET", name, bytes(600), b"PX", b"3000"]
            reply = client(*command)
            if not (isinstance(reply, Error) and reply.text.startswith("OOM")):
                expect(command, reply, Interpreter(model, self._db).run(command))
        client("CONFIG", "SET", "maxmemory", 0, "maxmemory-policy", "noeviction")
        client("DEL", _BALLAST)

        victims: set[Key] = model.items.keys() - checks.keys_in(client)
        expect("evicted_keys", int(client.info("stats")["evicted_keys"]), len(victims))
        for key in victims:
            expect(f"whether {policy} may evict {key}", True, model.may_evict(key, policy))
            model.bury(key, b"evicted")
        self._tally["evicted"] += len(victims)

    @contextlib.contextmanager
    def _unanswered_transactions(self) -> Iterator[None]:
        """The first few of them must have run, each one whole, and no other."""
        commands = [command for command in draw(self._random, 100) if command[0].upper() != b"LOCK"]
        self._play([("SET", _PROGRESS, 0)])
        requests = encode("SELECT", self._db) + b"".join(
            encode("MULTI") + encode(*command) + encode("SET", _PROGRESS, done) + encode("EXEC")
            for done, command in enumerate(commands, 1)
        )
        with self._pair.client_to_drop() as client:
            client.send_raw(requests[: self._random.randrange(len(requests))])
            time.sleep(self._random.choice([0, 0.0003, 0.001]))
        yield
        progress = self._pair.client.pipeline([("SELECT", self._db), ("GET", _PROGRESS)])[1]
        expect("whether an acknowledged write is there", progress is not None, True)
        for command in [*commands[: int(progress)], [b"SET", _PROGRESS, progress]]:
            Interpreter(self._model, self._db).run(command)

    @contextlib.contextmanager
    def _dropped_clients(self) -> Iterator[None]:
        waits: list[tuple[Word, ...]] = [
            ("BLPOP", "nothing", 0),
            ("XREAD", "BLOCK", 0, "STREAMS", FEED, "$"),
            ("WAIT", 2, 0),
            ("WATCH", *names_for("string")),
            ("PSUBSCRIBE", "*"),
        ]
        for wait in waits:
            with self._pair.client_to_drop() as client:
                client.send(*wait)
        with self._unanswered_transactions():
            self._pair.await_dropped_clients()
        yield

    @contextlib.contextmanager
    def _crash(self) -> Iterator[None]:
        with self._unanswered_transactions(), self._pair.crash():
            yield

    @contextlib.contextmanager
    def _crash_and_promotion(self) -> Iterator[None]:
        self._play([("SET", _PROGRESS, 0)])
        self._pair.prepare_replica_to_lead()
        with self._unanswered_transactions(), self._pair.crash_and_promotion():
            yield


def start_job(pair: Pair, random: Random, tally: Counter[str]) -> None:
    """Perhaps a log rewrite or a snapshot, which is then under way for what comes next."""
    if job := random.choice(["BGREWRITEAOF", "BGREWRITEAOF", "BGSAVE", None, None]):
        with random.choice([pair.primary, pair.primary, pair.replica]).connect() as client:
            tally[job] += not isinstance(client(job), Error)  # One may be running already.
