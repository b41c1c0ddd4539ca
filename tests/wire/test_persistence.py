import shutil
import subprocess

import pytest

from tests.harness import Error, encode, free_port, wait_until
from tests.harness.persistence import (
    crash_and_restart,
    finish_jobs,
    increment,
    limit_files,
    refusal_to_start,
)

LOGGED = ("--appendonly", "yes")
LIBRARY = "#!lua name=lib\nredis.register_function('seven', function() return 7 end)"


def log_files(server):
    return sorted(path.name for path in (server.directory / "appendonlydir").iterdir())


def test_by_default_a_crash_loses_no_write_and_moves_no_deadline(start_server):
    server = start_server(persistent=True)
    client = server.connect()
    client.pipeline([("SET", "k", "v", "EX", 3600), ("FUNCTION", "LOAD", LIBRARY)])
    deadline = client("PEXPIRETIME", "k")
    client = crash_and_restart(server)
    assert client("PEXPIRETIME", "k") == deadline
    assert client("FCALL", "seven", 0) == 7


def test_a_server_without_save_points_writes_no_file(server):
    server.connect()("SET", "k", "v")
    server.stop()
    assert not list(server.directory.iterdir())


def test_sigterm_saves_and_shutdown_nosave_does_not(start_server):
    server = start_server("--appendonly", "no", persistent=True)
    server.connect()("SET", "k", "saved")
    server.restart()
    client = server.connect()
    client("SET", "k", "unsaved")
    client.send("SHUTDOWN", "NOSAVE")
    assert client.read_until_closed() == b""
    server.process.wait()
    server.restart()
    assert server.connect()("GET", "k") == b"saved"


def test_a_save_point_saves_and_flushall_is_not_undone_by_a_crash(start_server):
    server = start_server("--appendonly", "no", "--save", "1 1")
    client = server.connect()
    client("SET", "k", "v")
    wait_until(lambda: client.info("persistence")["rdb_changes_since_last_save"] == "0")
    client = crash_and_restart(server)
    assert client("DBSIZE") == 1
    client("FLUSHALL")
    assert crash_and_restart(server)("DBSIZE") == 0


def test_a_failed_snapshot_stops_writes_and_shutdown_until_one_succeeds(start_server):
    server = start_server("--appendonly", "no", persistent=True)
    client = server.connect()
    client("SET", "k", "v")
    obstacle = server.directory / "dump.rdb"
    obstacle.mkdir()
    client("BGSAVE")
    finish_jobs(client)
    assert client("SET", "k", "w").text.startswith("MISCONF")
    assert client("SHUTDOWN") == Error("ERR Errors trying to SHUTDOWN. Check logs.")
    assert client("GET", "k") == b"v"
    obstacle.rmdir()
    assert client.pipeline([("SAVE",), ("SET", "k", "w")]) == ["OK", "OK"]


@pytest.mark.parametrize("policy", ["always", "everysec"])
def test_on_a_full_disk_only_the_writes_of_a_pipeline_get_errors(start_server, policy):
    server = start_server(*LOGGED, "--appendfsync", policy)
    client = server.connect()
    client("SET", "old", "x" * 10_000)
    limit_files(server, increment(server).stat().st_size + 5)
    first, echoed, second = client.pipeline([("SET", "a", 1), ("ECHO", "hi"), ("INCR", "b")])
    assert [first.text[:7], echoed, second.text[:7]] == ["MISCONF", b"hi", "MISCONF"]
    limit_files(server)
    wait_until(lambda: client("SET", "new", 1) == "OK")
    assert crash_and_restart(server)("EXISTS", "old", "new") == 2


def break_fsync(server):
    """Restarts the server with a log that takes writes, but cannot be synced."""
    server.stop()
    path = increment(server)
    path.unlink()
    path.symlink_to("/dev/null")
    server.start()
    return server.connect()


@pytest.mark.parametrize(("policy", "trigger"), [("always", "INCR n"), ("no", "SHUTDOWN")])
def test_after_a_failed_fsync_one_rewrite_mends_the_log(start_server, policy, trigger):
    server = start_server(*LOGGED, "--appendfsync", policy)
    client = break_fsync(server)
    assert isinstance(client.pipeline([("SET", "early", 1), trigger.split()])[1], Error)
    wait_until(lambda: client("SET", "late", 1) == "OK")
    assert client.info("persistence")["aof_rewrites"] == "1"
    assert crash_and_restart(server)("EXISTS", "early", "late") == 2


def test_on_a_full_disk_reads_go_on_though_they_renew_or_feed(start_server):
    rule = "--rule", "", "ttl", "1h", "sliding", "feed", "dead"
    server = start_server(*LOGGED, *rule, "--expiry-strategy", "lazy")
    client = server.connect()
    client.pipeline([("SET", "slides", "x" * 10_000, "EX", 600), ("SET", "dies", 1, "PX", 1)])
    limit_files(server, increment(server).stat().st_size)
    assert client("STRLEN", "slides") == 10_000
    wait_until(lambda: client("EXISTS", "dies") == 0)  # A GET that came in time would renew it.
    assert client("XLEN", "dead") == 1
    assert client("SET", "k", 1).text.startswith("MISCONF")
    limit_files(server)


def test_under_always_a_blocked_client_and_one_that_quits_get_their_replies(start_server):
    server = start_server(*LOGGED, "--appendfsync", "always")
    waiter, pusher = server.connect(), server.connect()
    waiter.send("BLPOP", "queue", 0)
    wait_until(lambda: pusher.info("clients")["blocked_clients"] == "1")
    pusher.send_raw(encode("RPUSH", "queue", "a", "b") + encode("QUIT"))
    assert pusher.read_until_closed() == b":2\r\n+OK\r\n"
    assert waiter.read() == [b"queue", b"a"]
    assert crash_and_restart(server)("LRANGE", "queue", 0, -1) == [b"b"]


def test_growth_starts_a_rewrite_which_leaves_one_base_and_one_increment(start_server):
    server = start_server(*LOGGED, "--auto-aof-rewrite-min-size", "10kb")
    client = server.connect()
    client.pipeline([("INCR", "n")] * 1000)
    wait_until(lambda: client.info("persistence")["aof_rewrites"] == "1")
    client("INCR", "n")
    finish_jobs(client)
    parts = ["2.base.rdb", "2.incr.aof", "manifest", "origin"]
    assert log_files(server) == [f"appendonly.aof.{part}" for part in parts]
    assert crash_and_restart(server)("GET", "n") == b"1001"


@pytest.mark.parametrize("end", ["crash", "sigterm"])
def test_a_log_turned_on_while_running_holds_what_came_before(server, end):
    client = server.connect()
    client.pipeline([("SET", "before", 1), ("SAVE",), ("SET", "unsaved", 1)])
    client.pipeline([("CONFIG", "SET", "appendonly", "yes"), ("SET", "during", 1)])
    server.flags += LOGGED
    if end == "crash":
        finish_jobs(client)
        server.kill()
    server.restart()
    assert server.connect()("DBSIZE") == 3


def test_a_snapshot_becomes_the_base_and_then_yields_to_the_log(server):
    server.connect().pipeline([("SET", "old", 1), ("SAVE",)])
    server.flags += LOGGED
    server.restart()
    server.connect()("SET", "new", 1)
    assert crash_and_restart(server)("DBSIZE") == 2


def test_a_strange_snapshot_beside_a_log_stops_start_up(start_server):
    other, server = start_server(), start_server(*LOGGED)
    other.connect().pipeline([("SET", "theirs", 1), ("SAVE",)])
    server.connect().pipeline([("SET", "ours", 1), ("SAVE",)])
    server.restart()
    server.stop()
    shutil.copy(other.directory / "dump.rdb", server.directory)
    assert f"move {server.directory / 'appendonlydir'} away" in refusal_to_start(server)
    shutil.rmtree(server.directory / "appendonlydir")
    server.start()
    assert server.connect()("KEYS", "*") == [b"theirs"]


def test_a_backup_that_is_put_back_beside_the_log_stops_start_up(start_server, tmp_path):
    server = start_server(persistent=True)
    server.connect().pipeline([("SET", "k", "backed up"), ("SAVE",), ("SET", "k", "later")])
    backup = shutil.copy(server.directory / "dump.rdb", tmp_path / "backup.rdb")
    server.stop()
    shutil.copy(backup, server.directory / "dump.rdb")
    assert "an old one that has been put back" in refusal_to_start(server)
    shutil.rmtree(server.directory / "appendonlydir")
    server.start()
    assert server.connect()("GET", "k") == b"backed up"


def test_a_crash_just_after_a_snapshot_does_not_stop_start_up(start_server):
    server = start_server(persistent=True)
    server.connect()("SET", "k", 1)
    server.restart()
    origin = server.directory / "appendonlydir/appendonly.aof.origin"
    before = origin.read_bytes()
    server.connect().pipeline([("INCR", "k"), ("SAVE",), ("INCR", "k")])
    server.kill()
    origin.write_bytes(before)
    server.start()
    assert server.connect()("GET", "k") == b"3"


def test_saving_under_another_name_does_not_stop_start_up(start_server):
    server = start_server(
        "--appendonly", "no", "--enable-protected-configs", "yes", persistent=True
    )
    client = server.connect()
    client.pipeline([("SET", "k", 1), ("SAVE",), ("CONFIG", "SET", "appendonly", "yes")])
    finish_jobs(client)
    server.flags += LOGGED
    for save_first in (False, True):
        if save_first:
            client("SAVE")
        assert client("CONFIG", "SET", "dbfilename", "a backup.rdb") == "OK"
        client.pipeline([("SAVE",), ("SAVE",), ("INCR", "k")])
        server.restart()
        client = server.connect()
    assert client("GET", "k") == b"3"


def test_a_backup_that_was_moved_away_and_put_back_stops_start_up(start_server, tmp_path):
    server = start_server(persistent=True)
    server.connect().pipeline([("SET", "k", "backed up"), ("SAVE",), ("SET", "k", "later")])
    server.restart()
    backup = shutil.move(server.directory / "dump.rdb", tmp_path / "backup.rdb")
    server.stop()
    shutil.copy(backup, server.directory / "dump.rdb")
    assert "an old one that has been put back" in refusal_to_start(server)


def test_a_stale_log_that_could_not_be_replaced_does_not_beat_the_snapshot(start_server):
    server = start_server(persistent=True)
    client = server.connect()
    client.pipeline([("SET", "k", "old"), ("CONFIG", "SET", "appendonly", "no")])
    client.pipeline([("SET", "k", "new"), ("SAVE",)])
    obstacle = server.directory / "appendonlydir/temp-appendonly.aof.manifest"
    obstacle.mkdir()
    client("CONFIG", "SET", "appendonly", "yes")
    wait_until(lambda: "The rewrite of the log failed" in server.log)
    server.kill()
    obstacle.rmdir()
    assert "was not saved alongside the log" in refusal_to_start(server)


def test_the_origin_that_the_first_release_wrote_is_understood(start_server):
    server = start_server("--appendonly", "no", persistent=True)
    server.connect()("SET", "k", "snapshot")
    server.flags += LOGGED
    server.restart()
    server.connect()("SET", "k", "log")
    server.kill()
    origin = server.directory / "appendonlydir/appendonly.aof.origin"
    origin.write_text(" ".join(origin.read_text().split()[:2]) + "\n")
    server.start()
    assert server.connect()("GET", "k") == b"log"


def test_another_servers_log_beats_a_snapshot_only_if_it_is_asked_for(start_server):
    server = start_server("--appendonly", "no", persistent=True)
    server.connect()("SET", "k", "snapshot")
    server.stop()
    (server.directory / "appendonly.aof").write_bytes(encode("SET", "k", "log"))
    server.flags = [flag for flag in server.flags if flag not in ("--appendonly", "no")]
    assert f"move {server.directory / 'appendonly.aof'} away" in refusal_to_start(server)
    server.flags += LOGGED
    server.start()
    assert server.connect()("GET", "k") == b"log"


def test_a_second_server_is_kept_out_of_the_directory(start_server, binary):
    server = start_server(*LOGGED)
    command = [binary, "--port", str(free_port()), "--dir", server.directory]
    second = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    assert second.returncode == 1
    assert "another server is using the directory" in second.stderr


def test_the_single_file_of_redis_6_is_loaded_and_kept(server):
    server.stop()
    records = [encode("SELECT", 1), b"#TS:1700000000\r\n", encode("multi"), encode("incr", "n")]
    (server.directory / "appendonly.aof").write_bytes(b"".join([*records, encode("exec")]))
    server.flags += LOGGED
    server.start()
    assert server.connect().pipeline([("SELECT", 1), ("INCR", "n")]) == ["OK", 2]
    assert crash_and_restart(server).pipeline([("SELECT", 1), ("GET", "n")]) == ["OK", b"2"]


@pytest.mark.parametrize("tail", [b"*2\r\n$4\r\nINCR\r\n$1", b"*2\r\n$4" + bytes(5000)])
def test_a_torn_tail_is_set_aside_unless_that_is_forbidden(start_server, tail):
    server = start_server(*LOGGED, "--aof-load-truncated", "no")
    server.connect()("INCR", "n")
    server.stop()
    path = increment(server)
    sound = path.read_bytes()
    path.write_bytes(sound + tail)
    assert f"{path}: at offset {len(sound)}" in refusal_to_start(server)
    server.flags = list(LOGGED)
    server.start()
    assert server.connect()("GET", "n") == b"1"
    assert path.read_bytes() == sound
    assert path.with_suffix(".aof.torn").read_bytes() == tail


def test_a_command_that_ebb_lacks_stops_start_up_by_name(start_server):
    server = start_server(*LOGGED)
    server.stop()
    increment(server).write_bytes(encode("JSON.SET", "k", "$", "1"))
    assert "at offset 0: ERR unknown command 'JSON.SET'" in refusal_to_start(server)


def test_clients_get_loading_while_a_snapshot_loads(start_server):
    slowly = ("--key-load-delay", 2000, "--loading-process-events-interval-bytes", 1024)
    server = start_server(*slowly, "--enable-debug-command", "yes")
    loader, client = server.connect(), server.connect()
    loader.pipeline(("SET", n, "x" * 50) for n in range(5000))
    loader.send("DEBUG", "RELOAD")
    wait_until(lambda: client.info("persistence")["loading"] == "1")
    assert client("GET", 1).text.startswith("LOADING")
    assert client("CONFIG", "SET", "key-load-delay", 0) == "OK"
    assert loader.read() == "OK"
    assert client("DBSIZE") == 5000


def test_check_reports_on_files_and_changes_none(start_server, binary):
    def check(path):
        result = subprocess.run(
            [binary, "--check", path], capture_output=True, text=True, check=False
        )
        return result.returncode, result.stdout + result.stderr

    server = start_server(*LOGGED)
    server.connect().pipeline([("MSET", "a", 1, "b", 2), ("SAVE",)])
    server.stop()
    snapshot = server.directory / "dump.rdb"
    for path in (snapshot, server.directory / "appendonlydir/appendonly.aof.manifest"):
        assert check(path) == (0, f"{path} is sound, and holds 2 keys\n")
    for path in (snapshot, increment(server)):
        cut = path.read_bytes()[:-3]
        path.write_bytes(cut)
        status, report = check(path)
        assert (status, "offset" in report, path.read_bytes()) == (1, True, cut)


def test_migrate_moves_only_what_the_target_takes(start_server):
    source, target = start_server(*LOGGED), start_server("--requirepass", "secret")
    giver, taker = source.connect(), target.connect()
    giver.pipeline([("SET", "free", 1, "EX", 3600), ("SET", "taken", "ours")])
    taker.pipeline([("AUTH", "secret"), ("SELECT", 3), ("SET", "taken", "theirs")])

    def migrate(*options):
        return giver("MIGRATE", "127.0.0.1", target.port, "", 3, 5000, *options)

    assert migrate("KEYS", "absent") == "NOKEY"
    assert "NOAUTH" in migrate("KEYS", "free").text
    assert "BUSYKEY" in migrate("AUTH", "secret", "KEYS", "taken", "free").text
    assert 3000 < taker("TTL", "free") <= 3600
    assert migrate("COPY", "REPLACE", "AUTH", "secret", "KEYS", "taken") == "OK"
    assert taker("GET", "taken") == b"ours"
    target.stop()
    assert migrate("KEYS", "taken").text.startswith("IOERR")
    assert crash_and_restart(source)("KEYS", "*") == [b"taken"]


def test_function_restore_follows_its_policy(client):
    client("FUNCTION", "LOAD", LIBRARY)
    payload = client("FUNCTION", "DUMP")
    assert "already exists" in client("FUNCTION", "RESTORE", payload).text
    assert client("FUNCTION", "RESTORE", payload, "REPLACE") == "OK"
    client("FUNCTION", "FLUSH")
    assert "checksum" in client("FUNCTION", "RESTORE", payload[1:]).text
    assert client.pipeline([("FUNCTION", "RESTORE", payload), ("FCALL", "seven", 0)]) == ["OK", 7]
