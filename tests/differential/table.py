"""Compares each row of Ebb's command table with Redis's, and the keys that they find."""

from collections.abc import Iterator
from random import Random

from tests.differential.family import Family
from tests.differential.grammar import Command, compile_syntax
from tests.differential.terms import TERMS
from tests.harness import Client, Error, Reply

Row = dict[str, Reply]

_DRAWS = 10  # From each rule.
_DELIBERATE = {
    ("cluster", "flags"),  # It has no subcommands here, so it carries their flags itself.
    ("restore-asking", "flags"),  # There is no cluster to ask.
    # These take Valkey's options too.
    ("exec", "arity"),
    ("exec", "flags"),
    ("move", "arity"),
}
_COMPARISONS = {b"IFEQ", b"IFNE", b"IFDEQ", b"IFDNE"}


def differences(ebb: Client, redis: Client, families: dict[str, Family], seed: int) -> list[str]:
    ours, theirs = dict(_rows(ebb("COMMAND"))), dict(_rows(redis("COMMAND")))
    found = [
        f"{name}: {fact}: ebb {value}, redis {theirs[name][fact]}"
        for name in sorted(ours.keys() & theirs.keys())
        for fact, value in ours[name].items()
        if value != theirs[name][fact] and (name, fact) not in _DELIBERATE
    ]
    commands = _draw_commands(list(families.values()), Random(seed))
    questions = [[b"COMMAND", b"GETKEYSANDFLAGS", *command] for command in commands]
    answers = zip(commands, ebb.pipeline(questions), redis.pipeline(questions), strict=True)
    examples = {
        command[0].upper(): f"keys of {command}: ebb {our_keys}, redis {their_keys}"
        for command, our_keys, their_keys in answers
        if our_keys != their_keys and _is_comparable(command, their_keys)
    }
    return [*found, *examples.values()]


def _is_comparable(command: Command, their_keys: Reply) -> bool:
    # Where a count of keys is wrong, Redis gives an error, or a guess with no flags.
    if isinstance(their_keys, Error) or not all(flags for _, flags in their_keys):
        return False
    words = {word.upper() for word in command}
    # A comparison reveals the value, so Ebb counts it as a read. Of two destinations, Ebb names
    # only the one that is written.
    return words.isdisjoint(_COMPARISONS) and not words >= {b"STORE", b"STOREDIST"}


def _draw_commands(families: list[Family], random: Random) -> list[Command]:
    commands = []
    for family in families:
        for rule in family.rules:
            syntax = rule if isinstance(rule, str) else rule.syntax
            generate = compile_syntax(syntax, TERMS | {**family.terms})
            commands += [command for _ in range(_DRAWS) for command in generate(random)]
    return commands


def _rows(infos: list[Reply]) -> Iterator[tuple[str, Row]]:
    for name, arity, flags, first, last, step, categories, _, _, subcommands in infos:
        row = {"arity": arity, "flags": flags, "keys": (first, last, step), "acl": categories}
        yield name.decode(), row
        yield from _rows(subcommands)
