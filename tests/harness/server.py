"""A server process (Ebb, Redis or Valkey) on a free loopback port, in a directory of its own."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from tests.harness.client import Client
from tests.harness.replies import Error
from tests.harness.tls import Identity

T = TypeVar("T")

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")


class ServerError(Exception):
    """The server did not start, did not end cleanly, or a sanitizer found a fault in it."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_sanitized(binary: str | Path) -> bool:
    """Whether the server has a sanitizer in it, which makes its resident memory meaningless."""
    program = Path(binary).read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def wait_until(condition: Callable[[], T], timeout: float = 30) -> T:
    """Polls until `condition` gives something true, and returns that."""
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"the condition was still false after {timeout} s")
        time.sleep(0.005)
    return result


class Server:
    """Runs for the length of a `with` block, which raises ServerError unless it ends cleanly.

    `config` is a configuration file. `wrapper` is a command to run the server under, such as
    taskset or prlimit. Unless `persistent`, the server gets `--save ""`. Between `stop()` or
    `kill()` and `start()`, the port and the directory stay, and `flags` may be changed. With `tls`, the
    port is for TLS, and the server and its clients both have that identity.
    """

    def __init__(
        self,
        binary: str | Path,
        *flags: object,
        config: Path | None = None,
        wrapper: Sequence[str] = (),
        persistent: bool = False,
        tls: Identity | None = None,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="ebb-")
        self._output = Path(self._scratch.name, "output")
        self.directory = Path(self._scratch.name, "data")
        self.directory.mkdir()
        self.port = free_port()
        self.flags = [str(flag) for flag in flags]
        self._command = [*wrapper, str(binary), *([str(config)] if config else [])]
        self._command += ["--port", str(self.port), "--bind", "127.0.0.1"]
        self._command += ["--dir", str(self.directory), *([] if persistent else ["--save", ""])]
        if tls:
            self._command += ["--port", "0", "--tls-port", str(self.port), *tls.flags]
        self.tls_context = tls.client_context() if tls else None
        self._clients: list[Client] = []
        self._running = False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch:
            self.stop()

    @property
    def log(self) -> str:
        """All that the server has printed, over every start."""
        return self._output.read_text(errors="replace")

    def start(self) -> None:
        """Returns once the server has loaded its data and answers."""
        with self._output.open("ab") as output:
            self.process = subprocess.Popen(
                self._command + self.flags, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self._running = True
        try:
            wait_until(self._is_ready, timeout=120)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Ends the server with SIGTERM, unless it has ended already. Its status must be 0."""
        if self._running and (status := self._end(signal.SIGTERM)) != 0:
            raise self._error(f"ended with status {status}")

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def connect(self, protocol: int = 2, host: str = "127.0.0.1", timeout: float = 30) -> Client:
        """A new client, which is closed when the server ends."""
        link = socket.create_connection((host, self.port), timeout)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.tls_context:
            link = self.tls_context.wrap_socket(link, server_hostname=host)
        self._clients.append(Client(link, protocol, timeout))
        return self._clients[-1]

    def rss(self) -> int:
        """Resident memory, in bytes."""
        return int(self._stat(24)) * os.sysconf("SC_PAGESIZE")

    def cpu_seconds(self) -> float:
        """Processor time so far, over all living threads."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def _stat(self, field: int) -> str:
        """A field of /proc/PID/stat, numbered as in proc(5)."""
        after_name = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2]
        return after_name.split()[field - 3]

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise self._error(f"did not start: status {self.process.returncode}")
        with contextlib.suppress(OSError), self.connect() as client:
            reply = client("PING")
            return not (isinstance(reply, Error) and reply.text.startswith("LOADING"))
        return False

    def _end(self, how: signal.Signals) -> int:
        self._running = False
        self.process.send_signal(how)
        try:
            status = self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            status = self.process.wait()
        while self._clients:
            self._clients.pop().close()
        if _SANITIZER_REPORT.search(self.log):
            raise self._error("has a sanitizer report")
        return status

    def _error(self, what: str) -> ServerError:
        return ServerError(f"{' '.join(self._command + self.flags)} {what}\n{self.log[-8000:]}")


# A fixture that starts servers, given what Server takes after its binary.
Start = Callable[..., Server]
