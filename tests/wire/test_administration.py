"""Settings and control of the server, where a real process or connection matters."""

from tests.harness import Error


def test_a_rewritten_setting_survives_a_restart(start_server, tmp_path):
    config = tmp_path / "ebb.conf"
    config.write_text("# Kept.\nmaxmemory-samples 7\nactivedefrag yes\n")
    server = start_server(config=config)
    client = server.connect()
    assert server.log.count("activedefrag") == 1
    assert client("CONFIG", "SET", "maxmemory-samples", 9) == "OK"
    assert client("CONFIG", "REWRITE") == "OK"
    assert config.read_text().startswith("# Kept.\nmaxmemory-samples 9\n")
    server.restart()
    assert server.connect()("CONFIG", "GET", "maxmemory-samples")[1] == b"9"


def test_dir_is_protected_by_default(client, tmp_path):
    refusal = client("CONFIG", "SET", "dir", tmp_path)
    assert isinstance(refusal, Error)
    assert "protected" in refusal.text


def test_quit_answers_and_runs_nothing_after_it(server, client):
    leaver = server.connect()
    leaver.send_raw(b"QUIT\r\nSET k v\r\n")
    assert leaver.read_until_closed() == b"+OK\r\n"
    assert client("EXISTS", "k") == 0


def test_a_killed_client_is_hung_up_on(server, client):
    victim = server.connect()
    assert client("CLIENT", "KILL", "ID", victim("CLIENT", "ID")) == 1
    assert victim.read_until_closed() == b""


def test_a_paused_pipeline_resumes_in_order(server, client):
    writer = server.connect()
    assert client("CLIENT", "PAUSE", 60_000, "WRITE") == "OK"
    writer.send_raw(b"PING\r\nINCR n\r\nGET n\r\n")
    assert writer.read() == "PONG"
    assert client("GET", "n") is None
    assert client("CLIENT", "UNPAUSE") == "OK"
    assert [writer.read(), writer.read()] == [1, b"1"]
