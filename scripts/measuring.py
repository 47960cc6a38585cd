"""Times a command and takes its peak memory, for the benchmarks in this folder."""

import resource
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measured:
    """Seconds on the clock and on all processors, the peak resident memory in MB, and the standard output."""

    seconds: float
    processor: float
    peak: float
    printed: str


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_once(command: list[str], folder: Path, status: int = 0) -> Measured:
    # A child of this process would start with its peak memory, so GNU time is the one to ask.
    timed = ["/usr/bin/time", "-f", "%M", "-o", "memory.txt", *command]
    start, processor_start = time.perf_counter(), children_seconds()
    run = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
    seconds, processor = time.perf_counter() - start, children_seconds() - processor_start
    if run.returncode != status:
        sys.exit(f"{' '.join(command)} failed: {run.stderr}")
    kilobytes = int((folder / "memory.txt").read_text().split()[-1])
    return Measured(seconds, processor, kilobytes * 1024 / 1e6, run.stdout)


def typical(runs: list[Measured]) -> Measured:
    """The median times, and the highest peak."""
    return Measured(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.processor for run in runs),
        max(run.peak for run in runs),
        runs[0].printed,
    )


def measure(command: list[str], folder: Path, repeats: int = 1, status: int = 0) -> Measured:
    return typical([measure_once(command, folder, status) for _ in range(repeats)])
