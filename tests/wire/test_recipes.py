"""The programs in examples/recipes/, at a small size."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

RECIPES = Path(__file__).parents[2] / "examples" / "recipes"


@pytest.fixture
def run(server, binary):
    """Runs a recipe, and gives what follows the colon in each line that it printed."""

    def run_recipe(name, *arguments):
        where = {"REDIS_URL": f"redis://127.0.0.1:{server.port}", "EBB_SERVER": str(binary)}
        argv = [sys.executable, RECIPES / name, *map(str, arguments)]
        printed = subprocess.check_output(argv, env=os.environ | where, text=True, timeout=120)
        results = [line.partition(": ")[2] for line in printed.splitlines()]
        return [int(result) if result.isdigit() else result for result in results]

    return run_recipe


def test_each_order_timeout_is_fed_once_through_a_kill(run):
    fed, cancelled, _ = run("order_timeouts.py", 500)
    assert fed == cancelled == 500


def test_a_lease_lets_one_query_through(run):
    assert run("stampede.py", 20)[1] == 1


def test_jitter_spreads_the_reloads(run):
    without, with_jitter = run("avalanche.py", 3000)
    assert with_jitter < 120 < without


def test_a_filter_turns_absent_ids_away(run):
    without, with_filter = run("absent_ids.py", 2000)
    assert without == 2000
    assert with_filter <= 20


def test_a_stalled_holder_is_fenced_off(run):
    assert run("fenced_lock.py") == ["accepted", "refused", 0, 1]
