#!/usr/bin/env python3
"""Simulates years of weekly checks with the installed Python package, for docs/benchmarks.md.

    scripts/benchmark_check.py [--runs 100]

Each week's synthetic rows go through decide, a reviewer, merge and the check with a history. It needs pandas.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import demur
import numpy as np
import pandas as pd

ROWS = 200
GROUP_ROWS = 5
LABELS = ["a", "b"]
# The label a is always applied. These are the probabilities of b, which open two rows of five.
SCORES = np.resize([0.5, 0.45, 0.02, 0.02, 0.02], ROWS)
# An audit of 30 % takes 24 of the 80 opened rows, so on a sheet of 102 lines, 14 of those with 0.45 wait.
RECALL_WITH_CAPACITY = 1 - (14 * 0.45 + 120 * 0.02) / (ROWS * 0.9 + SCORES.sum())
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Week:
    """A kind of week. By default the precision is exactly 90 %."""

    sheet: dict[str, Any]
    wrong: tuple[float, float] = (0.1, 0.1)
    """The chance that a is wrong in an unopened row, and in an opened one."""
    group_rows: int = 1
    """It is wrong in this many rows at once."""
    answered: float = 1
    """The chance that an unopened row's line is answered."""

    def rows(self, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        ids = {"id": [f"{name}.{row}" for row in range(ROWS)]}
        customers = {"customer": [f"{name}.c{row // GROUP_ROWS}" for row in range(ROWS)]}
        luck = np.repeat(random.random(ROWS // self.group_rows), self.group_rows)
        is_right = luck >= np.where(SCORES > 0.2, self.wrong[1], self.wrong[0])
        truth = pd.DataFrame(ids | {"a": is_right, "b": random.random(ROWS) < SCORES})
        return pd.DataFrame(ids | customers | {"a": 0.9, "b": SCORES}), truth


def certified(folder: Path, *targets: str) -> demur.Policy:
    """The cost 0.2 with a certificate for just these targets, which tune would not give at their boundary."""
    lines = ["# Tuned on 1000 held-out rows, and certified with confidence 0.95:"]
    lines += [f"#   {target}" for target in targets]
    lines += ["format = 1", 'loss = "hamming"', 'penalty = "sep"', "cost = 0.2", 'labels = ["a", "b"]']
    (folder / "policy.toml").write_text("\n".join(lines))
    return demur.Policy.load(folder / "policy.toml")


def tuned_on_groups() -> demur.Policy:
    good = Week({}, wrong=(0.01, 0.01), group_rows=GROUP_ROWS)
    said, truth = (pd.concat(part) for part in zip(*(good.rows(f"t{n}") for n in range(30)), strict=True))
    tuned = demur.tune(said, truth, id="id", groups="customer", min_precision=0.9)
    assert tuned.policy is not None
    return tuned.policy


def verdicts(policy: demur.Policy, weeks: Sequence[Week], folder: Path) -> Iterator[str]:
    """The verdict on the first target after each week."""
    history, path = folder / "history", folder / "sheet.csv"
    history.unlink(missing_ok=True)
    for week in weeks:
        said, truth = week.rows(f"w{random.integers(2**62)}")
        decisions = demur.decide(said, policy, review_sheet=path, **week.sheet)
        sheet = pd.read_csv(path)
        rows = sheet["row_number"].to_numpy() - 1
        is_answered = (SCORES[rows] > 0.2) | (random.random(len(rows)) < week.answered)
        sheet[LABELS] = np.where(is_answered[:, None], truth[LABELS].to_numpy(float)[rows], np.nan)
        checked = demur.check(decisions, demur.merge(decisions, sheet), policy, history=history)
        yield str(checked.targets[0]["status"])


def false_verdicts(folder: Path, runs: int) -> None:
    precision = certified(folder, "precision at least 90%")
    recall = certified(folder, f"recall at least {100 * RECALL_WITH_CAPACITY:.6f}%")
    print("| At the boundary | Ever broken | Ever held |\n|---|--:|--:|")
    for name, policy, week in [
        ("100 rows' applied labels", precision, Week({"audit_applied": 100})),
        ("unequal chances", precision, Week({"audit": 0.5}, wrong=(1 / 30, 0.2), answered=0.3)),
        ("ten groups", tuned_on_groups(), Week({"audit": 0.25, "max_rows": 60}, group_rows=GROUP_ROWS)),
        ("recall within a capacity", recall, Week({"audit": 0.3, "max_rows": 102})),
    ]:
        years = [set(verdicts(policy, [week] * 52, folder)) for _ in range(runs)]
        broken, held = (sum(status in year for year in years) for status in ("broken", "held"))
        print(f"| {name} | {broken} of {runs} | {held} of {runs} |", flush=True)


def falls(folder: Path, runs: int) -> None:
    policy = certified(folder, "precision at least 90%", "recall at least 80%")
    good = Week({"audit_applied": 100})
    print("\n| Fall to | After good weeks | Found within 3 weeks | Median weeks |\n|--:|--:|--:|--:|")
    for wrong, good_weeks in [(0.22, 0), (0.22, 49), (0.15, 0)]:
        weeks = [good] * good_weeks + [replace(good, wrong=(wrong, wrong))] * 52
        delays = []
        for _ in range(runs):
            alarms = (
                at for at, status in enumerate(verdicts(policy, weeks, folder), 1) if status == "broken"
            )
            delays.append(next(alarms, np.inf) - good_weeks)
        found = sum(1 <= delay <= 3 for delay in delays)
        print(f"| {1 - wrong:.0%} | {good_weeks} | {found} of {runs} | {np.median(delays):g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=100, help="simulated years of each kind")
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore", demur.DemurWarning)
    with tempfile.TemporaryDirectory() as folder:
        false_verdicts(Path(folder), runs)
        falls(Path(folder), runs)


if __name__ == "__main__":
    main()
