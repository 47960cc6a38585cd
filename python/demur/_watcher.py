"""How many threads a call uses, and its line of progress."""

import sys
from typing import Literal

from ._errors import ArgumentError

_threads = 0
_progress: bool | Literal["auto"] = "auto"
_shown = ""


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


def show(line: str) -> None:
    """Writes a long call's progress over the line before. An empty line clears it."""
    global _shown
    is_possible = _progress and sys.stderr is not None and line != _shown
    if is_possible and (_progress != "auto" or sys.stderr.isatty() or "ipykernel" in sys.modules):
        print(f"\r{line:{len(_shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        _shown = line
