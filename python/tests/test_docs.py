"""The examples in the docstrings, the manual and the README run, and say what they claim."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from conftest import make_tickets

import demur

ROOT = Path(__file__).parents[2]
MODULES = ["demur", *(f"demur.{module.name}" for module in pkgutil.iter_modules(demur.__path__))]
RELEASED = "crates/demur/tests/released-docs"


def test_docstrings() -> None:
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"demur": demur}) for name in MODULES
    ]
    assert sum(result.attempted for result in results) > 30
    assert sum(result.failed for result in results) == 0


def test_everything_public_has_a_docstring() -> None:
    assert [name for name in demur.__all__ if not getattr(demur, name).__doc__] == []


def test_the_version_has_one_name() -> None:
    assert re.match(r"\d+\.\d+\.\d+", demur.__version__) and not hasattr(demur, "VERSION")


@pytest.mark.parametrize(
    "page",
    ["docs/python.md", "docs/compare.md", "README.md", f"{RELEASED}/python.md", f"{RELEASED}/front-page.md"],
)
def test_pages(page: str) -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    # The README's lines are about the reader's own rows.
    tickets = make_tickets(4000, signal=15)
    names = {"X": tickets.X, "y": tickets.truth, "X_new": tickets.X[:10]}
    for block in blocks:
        exec(compile(block, page, "exec"), names)
