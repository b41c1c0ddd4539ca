"""rename-command: clients see the new names, and logs and replicas the true ones."""

from pathlib import Path

import pytest

from tests.harness import Error, ServerError, Start, encode
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow

RENAMED = ("--rename-command", "FLUSHALL", "", "--rename-command", "RPUSH", "hidden-push")
LOGGED = ("--appendonly", "yes")


def is_unknown(reply: object) -> bool:
    return isinstance(reply, Error) and "unknown" in reply.text.lower()


def test_clients_transactions_and_scripts_know_only_the_new_names(start_server: Start) -> None:
    client = start_server(*RENAMED, "--rename-command", "CONFIG", "SETUP").connect()
    for words in (["FLUSHALL"], ["RPUSH", "k", 1], ["CONFIG", "GET", "hz"]):
        assert is_unknown(client(*words))
        assert is_unknown(client("EVAL", "return redis.call(unpack(ARGV))", 0, *words))
    assert client("HIDDEN-PUSH", "k", 1) == 1
    assert client.pipeline([["MULTI"], ["hidden-push", "k", 2], ["EXEC"]])[-1] == [2]
    assert client("EVAL", "return redis.call('hidden-push', 'k', 3)", 0) == 3
    assert client("SETUP", "GET", "rename-command", "rename*") == []


def test_command_tells_no_new_name_and_acls_use_the_true_ones(start_server: Start) -> None:
    client = start_server(*RENAMED).connect()
    assert {b"flushall", b"hidden-push", b"rpush"} & set(client("COMMAND", "LIST")) == {b"rpush"}
    assert client("COMMAND", "INFO", "flushall", "rpush") == [None, None]
    assert client("COMMAND", "GETKEYS", "hidden-push", "k", 1) == [b"k"]
    assert client("ACL", "SETUSER", "default", "-rpush", "+flushall") == "OK"
    assert client("hidden-push", "k", 1).text.startswith("NOPERM")
    assert is_unknown(client("FLUSHALL"))


def test_the_log_holds_true_names_and_replays_them_whatever_is_renamed(start_server: Start) -> None:
    server = start_server(*LOGGED)
    server.connect().pipeline([["SET", "gone", 1], ["FLUSHALL"], ["RPUSH", "k", 1]])
    server.flags += RENAMED
    server.restart()
    server.connect()("hidden-push", "k", 2)
    server.connect()("EVAL", "redis.call('hidden-push', 'k', 3)", 0)
    del server.flags[-len(RENAMED) :]
    server.restart()
    assert server.connect()("LRANGE", "k", 0, -1) == [b"1", b"2", b"3"]
    assert server.connect()("DBSIZE") == 1


def test_a_log_of_rediss_may_hold_the_new_names(start_server: Start) -> None:
    server = start_server(*LOGGED, *RENAMED)
    server.stop()
    with next(server.directory.glob("appendonlydir/*.incr.aof")).open("ab") as log:
        log.write(encode("hidden-push", "k", 1))
    server.start()
    assert server.connect()("LLEN", "k") == 1


def test_a_link_carries_true_names_between_servers_that_rename_differently(
    start_server: Start,
) -> None:
    primary = start_server(*NO_SYNC_DELAY, "--rename-command", "RPUSH", "other-push")
    replica = start_server(*RENAMED)
    follow(replica, primary)
    primary.connect().pipeline([["SET", "gone", 1], ["FLUSHALL"], ["other-push", "k", 1]])
    catch_up(replica, primary)
    assert replica.connect()("KEYS", "*") == [b"k"]
    assert primary.connect().info("stats")["sync_full"] == "1"


def test_a_rewritten_config_keeps_the_renamings(start_server: Start, tmp_path: Path) -> None:
    config = tmp_path / "ebb.conf"
    config.write_text('lua-replicate-commands yes\nrename-command HOTKEYS ""\n')
    server = start_server(*RENAMED, config=config)
    assert server.connect()("CONFIG", "REWRITE") == "OK"
    del server.flags[-len(RENAMED) :]
    server.restart()
    assert is_unknown(server.connect()("FLUSHALL"))
    assert server.connect()("hidden-push", "k", 1) == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [(["FLUSHAL", ""], "no command"), (["KEYS", "get"], "is taken"), (["KEYS"], "wrong number")],
)
def test_a_renaming_that_cannot_be_made_stops_the_start(
    start_server: Start, words: list[str], complaint: str
) -> None:
    with pytest.raises(ServerError, match=complaint):
        start_server("--rename-command", *words)
