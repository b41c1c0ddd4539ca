"""Users in files, across restarts and between servers. The rules themselves are tested in process."""

import subprocess

import pytest

from tests.harness import Error, wait_until
from tests.harness.replication import NO_SYNC_DELAY

USERS = "user admin on >root ~* &* +@all\nuser app on >pw ~app:* +@read (+set %W~log:*)\n"
ODD_NAME = b'<b>"it\'s"\\#\xff\x1b'


def log_in(server, *credentials):
    client = server.connect()
    assert client("AUTH", *credentials) == "OK"
    return client


@pytest.fixture
def acl_file(tmp_path):
    path = tmp_path / "users.acl"
    path.write_text(USERS)
    return path


def test_an_acl_file_as_an_editor_saves_it_reads_like_a_clean_one(start_server, acl_file):
    client = start_server("--aclfile", acl_file).connect()
    clean = client("ACL", "LIST")
    assert len(clean) == 3
    untidy = "\ufeff# Who may come in\n\n" + USERS.replace("user ", "  USER\t").replace(" ", "  ")
    for ending in ("\r\n", "\r"):
        client("ACL", "DELUSER", "app")
        acl_file.write_bytes(untidy.replace("\n", ending).rstrip().encode())
        assert client("ACL", "LOAD") == "OK"
        assert client("ACL", "LIST") == clean


def test_rules_for_commands_that_only_redis_has_are_kept_to_no_effect(start_server, acl_file):
    rules = "-@all +get +cluster|info +memory|doctor -module|load +vadd -hotkeys"
    acl_file.write_text(f"user app on >pw ~* {rules.replace('vadd', 'VADD')}\n")
    server = start_server("--aclfile", acl_file)
    admin, app = server.connect(), log_in(server, "app", "pw")
    assert app("GET", "k") is None
    assert app("MEMORY", "USAGE", "k").text.startswith("NOPERM")
    assert admin("ACL", "SAVE") == "OK"
    assert rules in acl_file.read_text()
    for misspelt in ("+cluster|inf", "-clustre", "+memory|docter", "+module|"):
        assert isinstance(admin("ACL", "SETUSER", "app", misspelt), Error)


def test_a_bad_acl_file_is_refused_with_its_cause_and_changes_nothing(start_server, acl_file):
    server = start_server("--aclfile", acl_file)
    admin, app = log_in(server, "admin", "root"), log_in(server, "app", "pw")
    before = admin("ACL", "LIST")
    for text, cause in [
        ("user new on\nuser app +gte", ":2: Error in applying operation '+gte': Unknown command"),
        ("user app +get\0", ":1: Error in applying operation '+get\\x00': Unknown command"),
        ("user app on hush", ":1: Syntax error"),
        ("user app (+get >hush", ":1: Unmatched parenthesis"),
        ("user app\nuser app", ":2: Duplicate user 'app' found"),
        ("requirepass hush", ":1 should start with user"),
    ]:
        acl_file.write_text(text)
        refusal = admin("ACL", "LOAD").text
        assert cause in refusal
        assert "hush" not in refusal
    acl_file.unlink()
    assert "No such file" in admin("ACL", "LOAD").text
    assert admin("ACL", "LIST") == before
    assert app("GET", "app:1") is None


def test_loading_closes_only_the_clients_that_lose_their_user(start_server, acl_file):
    server = start_server("--aclfile", acl_file, "--requirepass", "sesame")
    admin, app = log_in(server, "admin", "root"), log_in(server, "app", "pw")
    acl_file.write_text("user admin on >root +acl")
    assert admin("ACL", "LOAD") == "OK"
    assert app.read_until_closed() == b""
    assert admin("GET", "k").text.startswith("NOPERM")
    # The file says nothing of the default user, so it keeps its password.
    assert server.connect()("PING").text.startswith("NOAUTH")
    assert log_in(server, "sesame")("PING") == "PONG"


@pytest.mark.parametrize("keep", [("ACL", "SAVE"), ("CONFIG", "REWRITE")])
def test_users_survive_a_restart_whatever_their_names(start_server, acl_file, tmp_path, keep):
    config = tmp_path / "ebb.conf"
    config.write_text(f"aclfile {acl_file}\n" if keep[0] == "ACL" else USERS)
    server = start_server(config=config)
    client = server.connect()
    rules = "on", ">hush hush", "%RW~*", "~'\"", "&#", "+select|1", '(+get ~"b)'
    assert client("ACL", "SETUSER", ODD_NAME, *rules) == "OK"
    client("ACL", "DELUSER", "app")
    before = client("ACL", "LIST")
    assert client(*keep) == "OK"
    server.restart()
    assert server.connect()("ACL", "LIST") == before
    assert log_in(server, ODD_NAME, "hush hush")("SELECT", 1) == "OK"
    assert b"hush" not in config.read_bytes() + acl_file.read_bytes() + server.log.encode()


def test_a_rewrite_leaves_true_lines_alone_and_the_password_to_requirepass(start_server, tmp_path):
    config = tmp_path / "ebb.conf"
    config.write_text(USERS)
    client = start_server(config=config).connect()
    client("CONFIG", "SET", "requirepass", "sesame")
    assert client("CONFIG", "REWRITE") == "OK"
    assert config.read_text().startswith(USERS)
    assert "user default" not in config.read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--user a --user a", "Duplicate user 'a'"),
        ("--user a on hush", 'Error in user declaration "a": Syntax error'),
        ("--aclfile missing.acl", "missing.acl: No such file"),
        ("--aclfile missing.acl --user a", "not by both"),
    ],
)
def test_a_fault_in_the_users_stops_start_up(binary, tmp_path, flags, cause):
    argv = [binary, "--port", "0", *flags.split()]
    done = subprocess.run(
        argv, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 1
    assert cause in done.stderr
    assert "hush" not in done.stdout + done.stderr


def test_a_replica_logs_in_as_masteruser_and_applies_all_that_it_is_sent(start_server):
    locked = "--user", "default off", "--user", "admin on >root ~* &* +@all"
    primary = start_server(*NO_SYNC_DELAY, *locked, "--user", "copy on >pw +psync +replconf +ping")
    follows = "--replicaof", f"127.0.0.1 {primary.port}", "--masteruser", "copy"
    replica = start_server(*locked, *follows, "--masterauth", "pw")
    writer, reader = log_in(primary, "admin", "root"), log_in(replica, "admin", "root")
    wait_until(lambda: reader.info("replication")["master_link_status"] == "up")
    writer.pipeline(
        [("MULTI",), ("RPUSH", "l", 1), ("SORT", "l", "GET", "#", "STORE", "k"), ("EXEC",)]
    )
    wait_until(lambda: reader("LRANGE", "k", 0, -1) == [b"1"])
    assert b" user=(superuser) " in reader("CLIENT", "LIST", "TYPE", "master")
    assert reader("CLIENT", "KILL", "USER", "default", "TYPE", "master") == 0
    assert writer("ACL", "LOG") == []


def test_only_small_requests_are_taken_while_the_default_user_is_off(start_server):
    stranger = start_server("--user", "default off").connect()
    stranger.send_raw(b"*11\r\n")
    assert stranger.read() == Error("ERR Protocol error: unauthenticated multibulk length")
