"""What a module in families/ defines, and how commands are drawn from it."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tests.differential.grammar import Command, Term, compile_syntax
from tests.differential.modes import Mode, exact
from tests.differential.terms import FOREIGN_KEY, JUNK, TERMS
from tests.harness.client import to_bytes

_MANGLED_SHARE = 0.06
_FOREIGN_SHARE = 0.02


@dataclass(frozen=True)
class Rule:
    syntax: str
    compare: Mode = exact
    weight: float = 1
    # Whether a word may be dropped, added or replaced. Rules of several commands never are.
    mangle: bool = True


@dataclass(frozen=True)
class Family:
    # A plain string is a Rule with the defaults. Each command must get one reply.
    rules: Sequence[Rule | str]
    terms: Mapping[str, Term] = field(default_factory=dict)
    # Makes <key> a value of this family's type, for every other family to stumble on.
    creates: str = ""
    # Flags for both servers, such as "--hash-max-listpack-entries 4". Each entry gets a run.
    flags: Sequence[str] = ("",)
    # Classes of keyspace notifications to compare, as notify-keyspace-events takes them.
    events: str = "KESTIVAnocm"
    # A round starts with no keys, and ends by comparing all of them.
    rules_per_round: int = 250
    # Picks out commands that would run into a bug of Redis's. They are not sent.
    avoid: Callable[[Command], bool] = lambda _: False


@dataclass(frozen=True)
class Step:
    """Commands that are sent, and left out of a reproduction, together."""

    commands: list[Command]
    compare: Mode = exact


def load_families() -> dict[str, Family]:
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("families"))])
    return {
        module.name: importlib.import_module(f"{__package__}.families.{module.name}").FAMILY
        for module in modules
    }


class Generator:
    def __init__(self, family: Family, neighbours: Iterable[Family]) -> None:
        rules = [Rule(rule) if isinstance(rule, str) else rule for rule in family.rules]
        self._family = family
        self._weights = [rule.weight for rule in rules]
        self._rules = [
            (rule, compile_syntax(rule.syntax, TERMS | {**family.terms})) for rule in rules
        ]
        self._foreign = [
            compile_syntax(
                f"DEL <key> ; {other.creates}", {**TERMS, **other.terms, "key": [FOREIGN_KEY]}
            )
            for other in neighbours
            if other.creates
        ]

    def round(self, random: Random) -> list[Step]:
        steps = []
        drawn = random.choices(self._rules, self._weights, k=self._family.rules_per_round)
        for rule, generate in drawn:
            if random.random() < _FOREIGN_SHARE:
                steps.append(Step(random.choice(self._foreign)(random)))
            commands = generate(random)
            if rule.mangle and len(commands) == 1 and random.random() < _MANGLED_SHARE:
                _mangle(commands[0], random)
            if not any(map(self._family.avoid, commands)):
                steps.append(Step(commands, rule.compare))
        return steps


def _mangle(command: Command, random: Random) -> None:
    """Cuts the command short, or drops, adds or replaces one of its arguments."""
    at = random.randint(1, len(command))
    junk = [to_bytes(random.choice(JUNK))]
    edits: list[tuple[int, Command]] = [(len(command), []), (1, []), (0, junk), (1, junk)]
    length, replacement = random.choice(edits)
    command[at : at + length] = replacement
