"""Turns a command's syntax, written much as Redis's manual has it, into a generator of commands.

WORD  '(1'    itself; quotes hide the punctuation below. Capitals are now and then lowered
<key>         a term: a list of words to choose from, more syntax, or a function of a Random
(a | b c)     one of the choices
[a | b c]     one of the choices, or nothing
{a | b c}     a few of the choices, in any order, perhaps none and perhaps one twice
x...          x from one to four times; x...20 is from one to 20 times
#x...         the same, after the number of times, as in "FIELDS #<field>..."
a ; b         two commands, one after the other
"""

import re
from collections.abc import Callable, Mapping, Sequence
from random import Random

from tests.harness.client import to_bytes

Term = str | Sequence[object] | Callable[[Random], object]
Command = list[bytes]

# Adds words to the last command, or starts another.
_Node = Callable[[Random, list[Command]], None]

_TOKEN = re.compile(r"'[^']*'|<[\w-]+>|\.\.\.\d*|[()\[\]{}|#;]|(?:(?!\.\.\.)[^\s()\[\]{}|#;])+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TIMES = {"(": [1], "[": [0, 1], "{": [0, 0, 1, 1, 1, 2, 2, 3]}


def compile_syntax(syntax: str, terms: Mapping[str, Term]) -> Callable[[Random], list[Command]]:
    root = _Parser(syntax, terms).parse()

    def generate(random: Random) -> list[Command]:
        commands: list[Command] = [[]]
        root(random, commands)
        return [command for command in commands if command]

    return generate


class _Parser:
    def __init__(self, syntax: str, terms: Mapping[str, Term]) -> None:
        self._syntax = syntax
        self._terms = terms
        self._tokens = ["", *reversed(_TOKEN.findall(syntax))]

    def parse(self) -> _Node:
        return _choose(self._choices(closer=""), times=[1])

    def _choices(self, closer: str) -> list[_Node]:
        choices = [self._sequence()]
        while (token := self._tokens.pop()) == "|":
            choices.append(self._sequence())
        if token != closer:
            raise ValueError(f"unbalanced brackets in {self._syntax!r}")
        return choices

    def _sequence(self) -> _Node:
        nodes = []
        while self._tokens[-1] not in ("", "|", *_CLOSERS.values()):
            nodes.append(self._repetition())

        def emit(random: Random, commands: list[Command]) -> None:
            for node in nodes:
                node(random, commands)

        return emit

    def _repetition(self) -> _Node:
        counted = self._tokens[-1] == "#"
        if counted:
            self._tokens.pop()
        node = self._atom()
        if not self._tokens[-1].startswith("..."):
            if counted:
                raise ValueError(f"# without ... in {self._syntax!r}")
            return node
        most = int(self._tokens.pop().removeprefix("...") or 4)

        def emit(random: Random, commands: list[Command]) -> None:
            times = random.randint(1, most)
            if counted:
                commands[-1].append(to_bytes(times))
            for _ in range(times):
                node(random, commands)

        return emit

    def _atom(self) -> _Node:
        token = self._tokens.pop()
        if token in _CLOSERS:
            return _choose(self._choices(_CLOSERS[token]), _TIMES[token])
        if token == ";":
            return lambda _, commands: commands.append([])
        if token.startswith("<") and token.endswith(">"):
            return self._term(self._terms[token[1:-1]])
        if token.startswith("'"):
            return self._term([token[1:-1]])
        return self._term([token] * 9 + [token.lower() if token.isupper() else token])

    def _term(self, term: Term) -> _Node:
        if isinstance(term, str):
            return _Parser(term, self._terms).parse()

        def emit(random: Random, commands: list[Command]) -> None:
            words = term(random) if callable(term) else random.choice(term)
            commands[-1] += map(to_bytes, words if isinstance(words, list) else [words])

        return emit


def _choose(choices: list[_Node], times: list[int]) -> _Node:
    def emit(random: Random, commands: list[Command]) -> None:
        for _ in range(random.choice(times)):
            random.choice(choices)(random, commands)

    return emit
