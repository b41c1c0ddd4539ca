"""metrics-port with promtool and Chromium, and the main port with Debian's Redis exporter."""

import base64
import contextlib
import html
import http.client
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from tests.harness import Error, free_port, wait_until

HOST = "127.0.0.1"
MARKUP = '</code><img src=x onerror="document.body.remove()">\\\n\u00e9'


def get(port, path, method="GET", login=None, **headers):
    if login is not None:
        headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=60)) as link:
        link.request(method, path, headers=headers)
        response = link.getresponse()
        response.text = response.read().decode()
        return response


def samples(text):
    lines = (line for line in text.split("\n") if line and not line.startswith("#"))
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def server(start_server, port):
    return start_server("--metrics-port", port)


@pytest.fixture
def used(client):
    """A client of a cache of 1,000 keys: 400 expire together, and 600 have no TTL."""
    client("RULE", "SET", MARKUP, "JITTER", 0)
    client("RULE", "SET", b"\xff\0", "JITTER", 0)
    client("RULE", "SET", r'"\xff\x00"', "FEED", "hush-feed")
    client.pipeline(("SET", f"product:hush{i}", "hush", "EX", 1790) for i in range(400))
    client.pipeline(("SET", f"{MARKUP}hush{i}", "hush") for i in range(600))
    client.pipeline(("GET", f"{MARKUP}hush{i}") for i in range(597, 601))
    return client


def test_the_port_is_closed_until_set_and_can_move_at_run_time(start_server, port):
    server = start_server()
    client = server.connect()
    assert "dashboard" not in server.log
    assert client("CONFIG", "GET", "metrics-bind")[1] == b"127.0.0.1 -::1"
    assert client("CONFIG", "SET", "metrics-port", port) == "OK"
    assert f"The dashboard is at http://{HOST}:{port}/" in server.log
    assert isinstance(client("CONFIG", "SET", "metrics-port", server.port), Error)
    assert get(port, "/healthz").text == "ok\n"
    assert client("CONFIG", "SET", "metrics-port", 0) == "OK"
    with pytest.raises(ConnectionRefusedError):
        get(port, "/healthz")


def test_promtool_passes_the_metrics_and_they_are_true(used, port):
    used("SET", "brief", 1, "PX", 1)
    wait_until(lambda: used.info("stats")["expired_keys"] == "1")
    text = get(port, "/metrics").text
    check = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, "")
    assert "hush" not in text

    label = MARKUP.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    expected = {
        'ebb_keys{db="0"}': 1000,
        'ebb_keys_with_ttl{db="0"}': 400,
        'ebb_forecast_expiring_keys{within="15m"}': 0,
        'ebb_forecast_expiring_keys{within="60m"}': 400,
        'ebb_commands_total{command="get"}': 4,
        "ebb_expiry_lag_seconds_count": 1,
        f'ebb_rule_hits_total{{prefix="{label}"}}': 3,
        f'ebb_rule_misses_total{{prefix="{label}"}}': 1,
        r'ebb_rule_hits_total{prefix="\"\\xff\\x00\"",quoted="true"}': 0,
        r'ebb_rule_hits_total{prefix="\"\\xff\\x00\""}': 0,
    }
    assert expected.items() <= samples(text).items()


def test_the_redis_exporter_scrapes_without_errors(used, server):
    used("CONFIG", "SET", "slowlog-log-slower-than", 0)
    exporter_port = free_port()
    command = ["prometheus-redis-exporter", f"-redis.addr={HOST}:{server.port}"]
    command += [f"-web.listen-address={HOST}:{exporter_port}"]

    def scrape():
        with contextlib.suppress(ConnectionRefusedError):
            return samples(get(exporter_port, "/metrics").text)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            scraped = wait_until(scrape)
        finally:
            exporter.terminate()
        assert "level=error" not in exporter.stderr.read()
    expected = {
        "redis_up": 1,
        'redis_exporter_last_scrape_error{err=""}': 0,
        'redis_db_keys{db="db0"}': 1000,
        'redis_db_keys_expiring{db="db0"}': 400,
        "redis_keyspace_hits_total": 3,
        'redis_commands_total{cmd="get"}': 4,
    }
    assert expected.items() <= scraped.items()
    assert used.info("stats")["total_error_replies"] == "0"


def test_the_dashboard_draws_in_chromium_behind_a_password(used, port, tmp_path):
    wait_until(lambda: json.loads(get(port, "/dashboard.json").text)["trend"])
    assert "hush" not in get(port, "/dashboard.json").text
    used("CONFIG", "SET", "requirepass", "sesame")
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"]
    command += [f"--user-data-dir={tmp_path}", "--enable-logging=stderr", "--window-size=1400,1000"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += ["--virtual-time-budget=1500", "--dump-dom", f"http://default:sesame@{HOST}:{port}/"]
    browser = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
    page = browser.stdout

    assert "CONSOLE" not in browser.stderr
    assert 'class="live">Live<' in page
    assert len(re.findall(r'<canvas [^>]*width="\d+"', page)) == 7  # Chart.js sizes those it draws.
    assert "<img" not in page
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
    assert "40% of the keys expire in the same minute" in text
    assert 'RULE SET "product:" jitter 20' in text
    assert "400 keys will expire in the next hour" in text
    assert "60% of 1,000 keys" in text
    assert r'<img src=x onerror=\"document.body.remove()\">\\\n\xc3\xa9" jitter 0 75% 3 1 0' in text


def test_all_but_the_health_check_needs_the_password(client, port):
    client("CONFIG", "SET", "requirepass", "open:sesame")
    for path in ("/", "/metrics", "/dashboard.json"):
        for login in (None, "", ":", ":open", "default:open:sesame!", "other:open:sesame"):
            response = get(port, path, login=login)
            assert response.status == 401
            assert response.getheader("WWW-Authenticate").startswith("Basic ")
        for login in (":open:sesame", "default:open:sesame"):
            assert get(port, path, login=login).status == 200
    assert get(port, "/healthz").status == 200


def test_any_user_who_may_run_info_may_look(client, port):
    client("ACL", "SETUSER", "watcher", "on", ">pw", "+info")
    client("ACL", "SETUSER", "app", "on", ">pw", "+get")
    client("ACL", "SETUSER", "default", "off")
    for login, status in [(None, 401), (":", 401), ("app:pw", 401), ("watcher:pw", 200)]:
        assert get(port, "/metrics", login=login).status == status


def test_a_host_header_must_be_an_address_or_a_name_of_the_server(client, port):
    client("CONFIG", "SET", "metrics-hosts", "cache.example")
    for host in ("LocalHost", f"localhost:{port}", "[::1]:80", "[::1]", "Cache.example:443"):
        assert get(port, "/", Host=host).status == 200
    for host in ("", "other.example", "localhost.example", "127.0.0.1.example:80", "[example]"):
        assert get(port, "/dashboard.json", Host=host).status == 403


def test_bad_requests_are_refused_with_their_cause(client, port):
    assert get(port, "/metrics?x=1", "HEAD").status == 200
    assert get(port, "/metrics", "POST").status == 405
    assert get(port, "/../etc/passwd").status == 404
    assert get(port, "/", Cookie="x" * 100_000).status == 431
    with socket.create_connection((HOST, port), 60) as link:
        link.sendall(b"*1\r\n$4\r\nPING\r\n")
        assert link.makefile("rb").read().startswith(b"HTTP/1.1 400 ")


def test_stalled_clients_hold_up_nobody(server, client, port):
    with contextlib.ExitStack() as links:

        def stall(request):
            link = links.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 512)  # Keeps its buffers small.
            link.settimeout(60)
            link.connect((HOST, port))
            link.sendall(request)
            return link

        for request in (b"", b"GET / HTTP/1.1\r\nHo") * 150:
            stall(request)
        deaf = stall(b"GET /chart.js HTTP/1.1\r\nHost: localhost\r\n\r\n")
        slow = stall(b"GET /healthz HTT")
        assert get(port, "/healthz").status == get(port, "/metrics").status == 200
        assert client("PING") == "PONG"
        assert len(list(Path(f"/proc/{server.process.pid}/fd").iterdir())) < 200

        # Those two were passed over, not waited out.
        slow.sendall(b"P/1.0\r\n\r\n")
        assert slow.makefile("rb").read().endswith(b"\r\n\r\nok\n")
        assert deaf.makefile("rb").read().endswith(get(port, "/chart.js").text.encode())


def test_the_health_check_fails_while_a_script_overruns(server, client, port):
    client("CONFIG", "SET", "busy-reply-threshold", 1)
    client.send("EVAL", "while true do end", 0)
    wait_until(lambda: get(port, "/healthz").status == 503)
    assert get(port, "/metrics").status == 200
    assert server.connect()("SCRIPT", "KILL") == "OK"
    assert isinstance(client.read(), Error)
    assert get(port, "/healthz").status == 200
