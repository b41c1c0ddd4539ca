"""Seeded commands of every family, and then each way of saving and restoring what they made."""

from random import Random

import pytest

from tests.contents import contents
from tests.differential.family import Generator, load_families

FAMILIES = load_families()
ROUNDS = 3
# Redis has none of these, so no family makes them.
OWN_COMMANDS = [
    "SADD own:set a b c",
    "SPEXPIRE own:set 900000 MEMBERS 1 b",
    "ZADD own:zset 1 a 2 b",
    "ZPEXPIRE own:zset 900000 MEMBERS 1 a",
    "BF.RESERVE own:filter 0.01 2",
    "BF.MADD own:filter a b c d e",
]


def play(server, name, number):
    steps = Generator(FAMILIES[name], FAMILIES.values()).round(Random(f"{name} {number}"))
    with server.connect() as client:
        client.pipeline(command for step in steps for command in step.commands)
    client = server.connect()
    client.pipeline(line.split() for line in OWN_COMMANDS)
    return client


@pytest.mark.parametrize("name", FAMILIES)
def test_the_log_a_snapshot_and_dump_each_give_the_same_data(start_server, name):
    server = start_server("--appendonly", "yes", "--enable-debug-command", "yes")
    for number in range(ROUNDS):
        client = play(server, name, number)
        logged = contents(client, unjournalled=False)
        server.kill()
        server.start()
        client = server.connect()
        assert contents(client, unjournalled=False) == logged

        wanted = contents(client)
        assert client("DEBUG", "RELOAD") == "OK"
        assert contents(client) == wanted

        for key in client("KEYS", "*"):
            deadline, payload = max(client("PEXPIRETIME", key), 0), client("DUMP", key)
            assert client("RESTORE", key, deadline, payload, "REPLACE", "ABSTTL") == "OK"
        assert contents(client) == wanted
