"""Fixtures for tests that talk to a running server."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.harness import Server, Start
from tests.harness.server import is_sanitized


def pytest_addoption(parser):
    parser.addoption(
        "--server",
        default=os.environ.get("EBB_SERVER", "build/ebb-server"),
        help="the binary under test (default: $EBB_SERVER, else build/ebb-server)",
    )
    parser.addoption(
        "--server-flags",
        default=os.environ.get("EBB_SERVER_FLAGS", ""),
        help="flags for every server, such as '--io-threads 2' (default: $EBB_SERVER_FLAGS)",
    )


@pytest.fixture(scope="session")
def binary(pytestconfig):
    return Path(pytestconfig.getoption("server")).resolve(strict=True)


@pytest.fixture(scope="session")
def sanitized(binary):
    return is_sanitized(binary)


@pytest.fixture
def start_server(binary, pytestconfig):
    """Starts servers, given what Server takes after its binary. An unclean end fails the test."""
    common = shlex.split(pytestconfig.getoption("server_flags"))
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(
            Server(binary, *common, *flags, **options)
        )


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    return server.connect()


@pytest.fixture(params=["REDIS_SERVER", "VALKEY_SERVER"])
def start_peer(request):
    """As start_server, for the Redis 8.8 and then the Valkey 9.1 that those variables name."""
    if not (peer := os.environ.get(request.param)):
        pytest.skip(f"${request.param} is not set")
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(Server(peer, *flags, **options))


@pytest.fixture
def start_redis_7() -> Iterator[Start]:
    """As start_server, for Debian's Redis 7.0, with DEBUG allowed."""
    command = ("/usr/bin/redis-server", "--enable-debug-command", "yes")
    with contextlib.ExitStack() as servers:
        yield lambda *flags: servers.enter_context(Server(*command, *flags))
