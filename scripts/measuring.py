"""Times a command and takes its peak memory, for the benchmarks in this folder."""

import statistics
import subprocess
import sys
import time
from pathlib import Path


def measure(command: list[str], folder: Path, repeats: int = 1) -> tuple[float, float]:
    """The median of the seconds, and the peak resident memory in MB."""
    seconds, peak = [], 0.0
    for _ in range(repeats):
        # A child of this process would start with its peak memory, so GNU time is the one to ask.
        timed = ["/usr/bin/time", "-f", "%M", "-o", "memory.txt", *command]
        start = time.perf_counter()
        run = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - start)
        if run.returncode != 0:
            sys.exit(f"{' '.join(command)} failed: {run.stderr}")
        peak = max(peak, int((folder / "memory.txt").read_text()) * 1024 / 1e6)
    return statistics.median(seconds), peak
