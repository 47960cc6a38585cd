"""Python's functions as the rules, penalties and losses of a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import demur

CONFIG = {
    "datasets": ["demo"],
    "learners": ["br+lr"],
    "losses": ["hamming"],
    "validation": {"folds": 3},
    "report": {"figures": False},
}


def areas(run: demur.Run, rule: str, loss: str = "hamming") -> list[float]:
    found = [row["area"] for row in run.tables["effort"] if (row["rule"], row["loss"]) == (rule, loss)]
    assert len(found) == 9
    return found


def test_functions_that_restate_the_built_in_ones_get_their_results() -> None:
    def least_certain(probabilities: Any) -> Iterator[Any]:
        doubt = np.minimum(probabilities, 1 - probabilities).max(axis=1, keepdims=True)
        return (np.where(doubt > limit, -1, probabilities > 0.5) for limit in doubt.ravel())

    run = demur.run(
        CONFIG | {"losses": ["hamming", "jaccard"], "rules": ["least-certain"]},
        rules={"rows": least_certain},
        penalties={"concave": lambda a, k: 7 * a / (k + a)},
        losses={"mine": lambda tp, fn, fp, tn: (fn + fp) / (tp + fn + fp)},
    )
    assert areas(run, "rows") == pytest.approx(areas(run, "least-certain"), abs=1e-12)
    assert areas(run, "concave") == pytest.approx(areas(run, "par"), abs=1e-12)
    assert areas(run, "sep", "mine") == pytest.approx(areas(run, "sep", "jaccard"), abs=1e-12)
    losses = run.summary.pivot(index=["loss", "sep_cost"], columns="rule", values="generalised_loss")
    assert np.allclose(losses["concave"], losses["par"], equal_nan=True) and losses["concave"].count() == 30
    assert len(list(Path("results/demur/store").iterdir())) == 3


def test_a_rule_keeps_its_default_settings_and_may_abstain_by_a_mask() -> None:
    def plain(probabilities: Any, held_out: Any = None, truth: Any = None) -> list[Any]:
        assert held_out.shape == truth.shape
        return [np.where(abs(probabilities - 0.5) < 0.2, -1, probabilities > 0.5)]

    def masked(probabilities: Any, margin: float = 0.2, line: float = 0.5) -> list[Any]:
        return [np.ma.masked_where(abs(probabilities - line) < margin, probabilities > line)]

    run = demur.run(CONFIG, rules={"plain": plain, "masked": masked})
    assert areas(run, "masked") == areas(run, "plain")


def test_conformal_is_the_textbook_rule() -> None:
    def conformal(probabilities: Any, held_out: Any, truth: Any) -> Iterator[Any]:
        def decide(p: Any, alpha: float) -> Any:
            kept = np.empty((2, *p.shape), bool)
            for relevant, label in np.ndindex(2, p.shape[1]):
                sign = -1 if relevant else 1
                scores = [*np.sort(sign * held_out[truth[:, label] == relevant, label]), np.inf]
                kept[relevant, :, label] = (
                    sign * p[:, label] <= scores[len(scores) - 1 - int(len(scores) * alpha)]
                )
            return np.where(kept[0] == kept[1], -1, kept[1])

        shares = (np.arange(101) / 100) ** 2
        last = min(shares[::-1] / 2, key=lambda alpha: (decide(held_out, alpha) < 0).sum())
        return (decide(probabilities, share * last) for share in shares)

    run = demur.run(CONFIG | {"rules": ["conformal"]}, rules={"plain": conformal})
    assert areas(run, "plain") == pytest.approx(areas(run, "conformal"), abs=1e-12)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda p: 1 / 0, "ZeroDivisionError"),
        (lambda p: None, "it returned NoneType"),
        (lambda p: p > 0.5, r"level 0 has the shape \(\d+,\)"),
        (lambda p: [p > 0.5, p[1:] > 0.5], "level 1 has the shape"),
        (lambda p: [p], "a decision is 1, 0, or -1"),
        (lambda p: [], "no decisions"),
    ],
)
def test_a_rule_that_fails_is_named_and_its_jobs_are_kept(rule: Any, cause: str) -> None:
    with pytest.raises(demur.DataError, match=rf"the rule bad failed on demo, br\+lr, fold 0: .*{cause}"):
        demur.run(CONFIG, rules={"bad": rule})
    assert len(list(Path("results/demur/store").iterdir())) == 3


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"rules": {"bad": lambda a, b: []}}, r"a function of \(probabilities, held_out, truth\)"),
        ({"rules": [len]}, "must be a dict"),
        ({"rules": {"par": lambda p: []}}, "already a rule or penalty"),
        ({"penalties": {"bad": lambda a, k: a * (k - a)}}, "the penalty bad on demo: .* must not fall"),
        ({"penalties": {"bad": lambda a, k: 1 / a}}, "at a = 0 and K = .*ZeroDivisionError"),
        ({"penalties": {"bad": lambda a, k: [a, k]}}, "TypeError"),
        ({"losses": {"bad": lambda tp, fn, fp, tn: tp / (tp + fn + fp)}}, "bad on demo: .*not monotone"),
        ({"losses": {"bad": lambda tp, fn, fp, tn: fn + fp}}, "between 0 and 1"),
        ({"losses": {"bad": lambda tp, fn, fp, tn: {}[tp]}}, "at tp = 0, .*KeyError"),
        ({"losses": {"f1": lambda tp, fn, fp, tn: 0}}, "already a loss"),
    ],
)
def test_bad_functions_are_refused_before_training(keywords: dict[str, Any], cause: str) -> None:
    with pytest.raises(demur.DemurError, match=cause):
        demur.run(CONFIG, **keywords)
    assert not Path("results").exists()


@pytest.mark.parametrize("argument", ["rules", "penalties", "losses"])
def test_ctrl_c_in_a_function_stops_the_run(argument: str) -> None:
    def interrupted(*_: Any) -> float:
        raise KeyboardInterrupt

    keywords: dict[str, Any] = {argument: {"own": interrupted}}
    with pytest.raises(KeyboardInterrupt):
        demur.run(CONFIG, **keywords)
