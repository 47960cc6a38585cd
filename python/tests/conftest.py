"""Synthetic rows, and the command line to compare with."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

LABELS = ["billing", "login", "legal", "bug"]
Command = Callable[..., str]


@dataclass
class Tickets:
    """Frames with the index `ticket`. `said` is an overconfident model's, and the labels go together."""

    X: Any
    said: Any
    truth: Any


def make_tickets(rows: int, seed: int = 0, signal: float = 3) -> Tickets:
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5))
    odds = signal * (X[:, :4] + (X[:, 4:] - 1) / 3)
    truth = random.logistic(size=(rows, 1)) + 0.5 * random.logistic(size=odds.shape) < odds
    index = pd.Index([f"t{row}" for row in range(rows)], name="ticket")
    return Tickets(
        pd.DataFrame(X, index, list("abcde")),
        pd.DataFrame(1 / (1 + np.exp(-2 * odds)), index, LABELS),
        pd.DataFrame(truth.astype(int), index, LABELS),
    )


@pytest.fixture
def tickets() -> Tickets:
    return make_tickets(1500)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEMUR_OFFLINE", "1")


@pytest.fixture(autouse=True)
def seeded() -> None:
    """A scikit-learn estimator without a `random_state` draws from NumPy's global generator."""
    np.random.seed(0)


@pytest.fixture
def command() -> Command:
    """Runs the binary that cargo built if DEMUR_BINARY names it, and else the package's own command."""
    program = (
        [os.environ["DEMUR_BINARY"]] if "DEMUR_BINARY" in os.environ else [sys.executable, "-m", "demur"]
    )

    def run(line: str, status: int = 0) -> str:
        done = subprocess.run([*program, *line.split()], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
