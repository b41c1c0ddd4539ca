"""The programs in examples/, on the real client libraries."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(server):
    """Runs an example, which must end cleanly with no warning, and gives the lines it printed."""

    def run_example(name):
        runner = [sys.executable] if name.endswith(".py") else ["node", "--no-warnings"]
        result = subprocess.run(
            [*runner, EXAMPLES / name],
            env=os.environ | {"REDIS_URL": f"redis://127.0.0.1:{server.port}", "NO_COLOR": "1"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run_example


def test_a_write_drops_the_cached_copy(run, client):
    assert run("cache_aside.py") == [
        'miss: {"price": 25}',
        'hit: {"price": 25}',
        'miss: {"price": 20}',
        'hit: {"price": 20}',
    ]
    assert 0 < client("TTL", "product:7") <= 300


def test_a_verification_code_works_once_and_allows_three_guesses(run):
    assert run("verification_code.py") == [
        "a typo: wrong",
        "the code: accepted",
        "the code again: no code",
        "three guesses: wrong, wrong, wrong",
        "the code, too late: no code",
    ]


def test_a_flash_sale_sells_its_stock_exactly(run, client):
    assert run("flash_sale.py") == ["already bought: 10", "bought: 10", "sold out: 80"]
    assert client("GET", "sale:stock") == b"0"
    assert client("SCARD", "sale:buyers") == 10


def test_a_lock_excludes_rivals_and_expires(run, client):
    assert run("lock.py") == [
        "20 deposits of 5: 100",
        "the stalled holder's lock expired, and another took it",
        "the stalled holder cannot release it",
    ]
    assert client("KEYS", "lock:*") == []


def test_only_the_unpaid_order_is_cancelled(run):
    assert run("order_timeout.py") == ["order 1001 paid", "order 1002 cancelled"]


def test_a_login_token_is_renewed_by_use_and_ended_by_logout(run, client):
    assert run("login.js") == [
        "GET /me: 401 Unauthorized",
        "POST /login/guest: 200 welcome",
        "GET /me: 200 guest",
        "POST /logout: 200 goodbye",
        "GET /me: 401 Unauthorized",
    ]
    assert "cmdstat_expire" in client.info("commandstats")
    assert client("DBSIZE") == 0


def test_the_rate_limiter_counts_each_caller_apart(run):
    lines = run("rate_limiter.js")
    assert 0 < int(re.fullmatch(r"busy: refused, retry in (\d+) s", lines.pop(3))[1]) <= 60
    assert lines == [
        "busy: allowed, 2 left",
        "busy: allowed, 1 left",
        "busy: allowed, 0 left",
        "quiet: allowed, 2 left",
    ]


def test_a_delayed_job_waits_and_is_retried(run, client):
    first, second, result = run("delayed_job.js")
    assert int(re.fullmatch(r"attempt 1 after (\d+) ms", first)[1]) >= 500
    assert second.startswith("attempt 2 ")
    assert result == "sent a reminder of order 1001"
    assert client("ZCARD", "bull:mail:completed") == 1
