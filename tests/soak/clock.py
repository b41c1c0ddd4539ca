"""A wall clock for servers that stands still between jumps, so that a model can be exact."""

import mmap
import subprocess
from pathlib import Path

_YEAR_2030_MS = 1_893_456_000_000


class Clock:
    def __init__(self, directory: Path) -> None:
        library, face = directory / "frozen_clock.so", directory / "clock"
        source = Path(__file__).with_name("frozen_clock.c")
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
        face.write_bytes(bytes(8))
        with face.open("r+b") as file:
            self._face = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.jump(_YEAR_2030_MS)
        # A server that runs under this command has this clock.
        self.wrapper = ["env", f"LD_PRELOAD={library}", f"FROZEN_CLOCK={face}"]

    @property
    def now(self) -> int:
        """In Unix milliseconds."""
        return self._face[0]

    def jump(self, milliseconds: int) -> None:
        self._face[0] += milliseconds
