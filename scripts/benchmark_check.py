#!/usr/bin/env python3
"""Simulates years of weekly checks, for docs/benchmarks.md.

    scripts/benchmark_check.py target/release/demur [--runs 40]

Each week's synthetic rows go through decide, a reviewer, merge and the check with a history.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

ROWS = 200
GROUP_ROWS = 5
# The label a is always applied. These are the probabilities of b, which open two rows of five.
SCORES = [0.5, 0.45, 0.02, 0.02, 0.02] * (ROWS // 5)
# An audit of 30 % takes 24 of the 80 opened rows, so on a sheet of 102 lines, 14 of those with 0.45 wait.
RECALL_WITH_CAPACITY = 1 - (14 * 0.45 + 120 * 0.02) / (ROWS * 0.9 + sum(SCORES))
BROKEN = 3
random = Random(0)


@dataclass(frozen=True)
class Week:
    """A kind of week. By default the precision is exactly 90 %."""

    flags: str
    wrong: tuple[float, float] = (0.1, 0.1)
    """The chance that a is wrong in an unopened row, and in an opened one."""
    group_rows: int = 1
    """It is wrong in this many rows at once."""
    answered: float = 1
    """The chance that an unopened row's line is answered."""

    def rows(self) -> tuple[str, dict[str, str]]:
        """The lines of the scores, and each row's true labels."""
        name, scores, truth, is_wrong = f"w{random.getrandbits(48)}", "", {}, False
        for row, b in enumerate(SCORES):
            if row % self.group_rows == 0:
                is_wrong = random.random() < self.wrong[b > 0.2]
            scores += f"{name}.{row},{name}.c{row // GROUP_ROWS},0.9,{b}\n"
            truth[f"{name}.{row}"] = f"{not is_wrong:d},{random.random() < b:d}"
        return scores, truth


@dataclass(frozen=True)
class Team:
    binary: Path
    folder: Path

    def run(self, arguments: str) -> str:
        command = [str(self.binary), *arguments.split(), "--threads", "1"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if run.returncode not in (0, BROKEN):
            sys.exit(f"demur {arguments} failed: {run.stderr}")
        return run.stdout

    def certify(self, *targets: str) -> None:
        """The cost 0.2 with a certificate for these targets, which tune would not give at their boundary."""
        lines = ["# Tuned on 1000 held-out rows, and certified with confidence 0.95:"]
        lines += [f"#   {target}" for target in targets]
        lines += ["format = 1", 'loss = "hamming"', 'penalty = "sep"', "cost = 0.2", 'labels = ["a", "b"]']
        (self.folder / "policy.toml").write_text("\n".join(lines))

    def tune_on_groups(self) -> None:
        weeks = [Week("", wrong=(0.01, 0.01), group_rows=GROUP_ROWS).rows() for _ in range(30)]
        (self.folder / "p.csv").write_text("id,customer,a,b\n" + "".join(scores for scores, _ in weeks))
        lines = (f"{name},{labels}\n" for _, truth in weeks for name, labels in truth.items())
        (self.folder / "y.csv").write_text("id,a,b\n" + "".join(lines))
        (self.folder / "policy.toml").unlink()
        self.run("tune p.csv --truth y.csv --group customer --min-precision 90% -o policy.toml")

    def verdicts(self, weeks: Sequence[Week]) -> Iterator[str]:
        """The verdict on the first target after each week."""
        (self.folder / "history").unlink(missing_ok=True)
        for week in weeks:
            scores, truth = week.rows()
            (self.folder / "p.csv").write_text("id,customer,a,b\n" + scores)
            self.run(f"decide p.csv --policy policy.toml -o d.csv --review-sheet s.csv {week.flags}")
            answers = "id,review_reason,row_check,a,b\n"
            for line in csv.DictReader((self.folder / "s.csv").read_text().splitlines()):
                is_answered = line["demur_suggests"] or random.random() < week.answered
                labels = truth[line["id"]] if is_answered else ","
                answers += f"{line['id']},{line['review_reason']},{line['row_check']},{labels}\n"
            (self.folder / "a.csv").write_text(answers)
            (self.folder / "m.csv").write_text(self.run("merge d.csv a.csv"))
            checked = self.run(
                "evaluate d.csv --truth m.csv --policy policy.toml --check --history history --json"
            )
            yield json.loads(checked)["targets"][0]["status"]


def false_verdicts(team: Team, runs: int) -> None:
    def report(name: str, week: Week) -> None:
        years = [set(team.verdicts([week] * 52)) for _ in range(runs)]
        broken, held = (sum(status in year for year in years) for status in ("broken", "held"))
        print(f"| {name} | {broken} of {runs} | {held} of {runs} |", flush=True)

    print("| At the boundary | Ever broken | Ever held |\n|---|--:|--:|")
    team.certify("precision at least 90%")
    report("100 rows' applied labels", Week("--audit-applied 100"))
    report("unequal chances", Week("--audit 50%", wrong=(1 / 30, 0.2), answered=0.3))
    team.tune_on_groups()
    report("ten groups", Week("--audit 25% --max-rows 60", group_rows=GROUP_ROWS))
    team.certify(f"recall at least {100 * RECALL_WITH_CAPACITY:.6f}%")
    report("recall within a capacity", Week("--audit 30% --max-rows 102"))


def falls(team: Team, runs: int) -> None:
    team.certify("precision at least 90%", "recall at least 80%")
    good = Week("--audit-applied 100")
    print("| Fall to | After good weeks | Found within 3 weeks | Median weeks |\n|--:|--:|--:|--:|")
    for wrong, good_weeks in [(0.22, 0), (0.22, 49), (0.15, 0)]:
        weeks = [good] * good_weeks + [replace(good, wrong=(wrong, wrong))] * 52
        delays = []
        for _ in range(runs):
            alarms = (at for at, status in enumerate(team.verdicts(weeks), 1) if status == "broken")
            delays.append(next(alarms, math.inf) - good_weeks)
        found, median = sum(1 <= delay <= 3 for delay in delays), statistics.median(delays)
        print(f"| {1 - wrong:.0%} | {good_weeks} | {found} of {runs} | {median:g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path, help="the binary")
    parser.add_argument("--runs", type=int, default=40, help="simulated years of each kind")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        team = Team(arguments.demur.resolve(), Path(folder))
        falls(team, arguments.runs)
        print()
        false_verdicts(team, arguments.runs)


if __name__ == "__main__":
    main()
