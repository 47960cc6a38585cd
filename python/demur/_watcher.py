"""How many threads a call uses, and its line of progress."""

import sys
import time
from typing import Literal

from ._errors import ArgumentError

# A call that ends sooner shows nothing.
QUIET_SECONDS = 1.0

_threads = 0
_progress: bool | Literal["auto"] = "auto"


def configure(*, threads: int | None = None, progress: bool | Literal["auto"] | None = None) -> None:
    """Sets, for this process, the most threads that a call uses, and whether long calls show progress.

    `threads=0` is the default: one for each core, or RAYON_NUM_THREADS. Results do not depend on it. Progress
    goes to standard error, under "auto" only in a terminal or a notebook.

    >>> demur.configure(threads=0, progress="auto")
    """
    global _threads, _progress
    if threads is not None and not (isinstance(threads, int) and 0 <= threads <= 4096):
        raise ArgumentError(f"`threads` cannot be {threads!r}; give a whole number from 0 to 4096")
    if progress not in (None, True, False, "auto"):
        raise ArgumentError(f'`progress` cannot be {progress!r}; give True, False or "auto"')
    _threads = _threads if threads is None else threads
    _progress = _progress if progress is None else progress


class Watcher:
    """What the compiled part tells of one call, several times a second."""

    def __init__(self) -> None:
        self.threads = _threads
        self._started = time.monotonic()
        self._line = ""

    def show(self, what: str, share: float) -> None:
        seconds = time.monotonic() - self._started
        if seconds >= QUIET_SECONDS and _shows_progress():
            done = f" {share:.0%}" if share > 0 else ""
            self._write(f"demur: {what or 'working'}{done}, {seconds:.0f} s")

    def finish(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if line != self._line:
            sys.stderr.write("\r" + line.ljust(len(self._line)) + ("" if line else "\r"))
            sys.stderr.flush()
            self._line = line


def _shows_progress() -> bool:
    if sys.stderr is None or not _progress:
        return False
    return _progress != "auto" or sys.stderr.isatty() or "ipykernel" in sys.modules
