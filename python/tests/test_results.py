"""Profiles and frontiers against brute force, and how results show."""

import itertools
import pickle
import xml.etree.ElementTree as ET
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, Tickets

import demur

OUTCOMES = np.array(list(itertools.product([0, 1], repeat=4)))


def subset_risks(chances: Any) -> list[float]:
    """For each number of decided labels, the least chance that any of them is wrong."""
    risks = [1.0] * 5
    for answers in map(np.array, itertools.product([-1, 0, 1], repeat=4)):
        is_wrong = ((OUTCOMES != answers) & (answers >= 0)).any(axis=1)
        decided = int((answers >= 0).sum())
        risks[decided] = min(risks[decided], chances[is_wrong].sum())
    return risks


def test_risk_profiles_match_brute_force() -> None:
    p = np.array([0.9, 0.35, 0.6, 0.05])
    independent = np.where(OUTCOMES, p, 1 - p).prod(axis=1)
    profile = demur.risk_profile(dict(zip(LABELS, p, strict=True)), loss="subset")
    assert profile.risks == pytest.approx(subset_risks(independent))
    assert profile.best(0.1) == demur.decide([p], loss="subset", cost=0.1).answers[0].tolist()
    assert profile.answers(2) == [1, -1, -1, 0]

    weights = np.random.default_rng(0).dirichlet(np.full(16, 0.2))
    joint = demur.risk_profile(sets=OUTCOMES, weights=10 * weights, loss="subset")
    assert joint.risks == pytest.approx(subset_risks(weights))
    mixed = demur.risk_profile(p, sets=OUTCOMES, weights=weights, independent_weight=1, loss="subset")
    assert mixed.risks == pytest.approx(subset_risks((weights + independent) / 2))


def test_a_frontiers_point_is_what_its_cost_decides(tickets: Tickets) -> None:
    table = demur.frontiers(tickets.said, tickets.truth).to_pandas()
    assert len(table) == 3 * 2 * 101
    for point in table[table["share"] == 0.1].itertuples():
        decisions = demur.decide(tickets.said, penalty=point.rule, cost=point.cost)
        scores = demur.evaluate(decisions, tickets.truth)
        is_wrong = (decisions.answers >= 0) & (decisions.answers != tickets.truth.to_numpy())
        # By rows, an opened row is checked whole.
        is_left = (decisions.abstained == 0) | (point.axis == "labels")
        assert is_wrong[is_left].sum() / len(is_wrong) == pytest.approx(point.reviewed_loss)
        assert 0.09 < (scores.abstention if point.axis == "labels" else scores.rows_with_abstention) <= 0.1


def test_results_print_show_and_become_frames(tickets: Tickets) -> None:
    names = {"bug": "<b>bug</b>"}
    said, truth = tickets.said.rename(columns=names), tickets.truth.rename(columns=names)
    tuned = demur.tune(said, truth, label_precision=0.8)
    assert tuned.policy is not None
    decisions = tuned.policy.decide(said)
    answers = pd.DataFrame({"ticket": ["t0"], "legal": ["yes"]})
    results: list[Any] = [
        tuned,
        decisions,
        demur.evaluate(decisions, truth),
        demur.check(decisions, truth, tuned.policy),
        demur.calibrate(said, truth),
        demur.frontiers(said, truth),
        demur.merge(decisions, answers),
        demur.risk_profile(said.iloc[0]),
    ]
    for result in results:
        page = ET.fromstring(f"<div>{result._repr_html_()}</div>")
        assert page.find("table") is not None and page.find(".//b") is None
        assert "--" not in repr(result) and "object at" not in repr(result)
        assert len(result.to_pandas()) == len(result.to_polars()) > 0
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert ET.fromstring(tuned.svg()).tag.endswith("svg")


def test_advice_is_in_pythons_words(tickets: Tickets) -> None:
    text = repr(demur.tune(tickets.said, tickets.truth, min_precision=0.9, calibrate=None))
    assert "add `min_recall=`" in text and 'With `calibrate="auto"`' in text
    with pytest.warns(demur.DemurWarning, match="there is no policy. Not certified"):
        assert demur.tune(tickets.said, tickets.truth, min_precision=0.999).policy is None
    repeated = [np.tile(frame[:100], (10, 1)) for frame in (tickets.said, tickets.truth)]
    with pytest.raises(demur.DataError, match="`groups=`"):
        demur.tune(repeated[0], repeated[1], max_label_error=0.2)


def test_a_profiles_labels_stay_over_their_columns() -> None:
    table = ET.fromstring(demur.risk_profile({"two  blanks": 0.9, "b": 0.2})._repr_html_())
    rows = [[cell.text for cell in row] for row in table]
    assert (rows[0], rows[-1]) == (["decided", "risk", "two  blanks", "b"], ["2", "0.3000", "1", "0"])


def test_polars_keeps_the_index_as_columns(tickets: Tickets) -> None:
    said = tickets.said[:3]
    two_levels = pd.MultiIndex.from_arrays([[5, 5, 6], ["a", "b", "a"]], names=["customer", None])
    for index, expected in [
        (said.index, {"ticket": ["t0", "t1", "t2"]}),
        (pd.Index([7, 3, 9]), {"index": [7, 3, 9]}),
        (two_levels, {"customer": [5, 5, 6], "level_1": ["a", "b", "a"]}),
        (pd.RangeIndex(3), {}),
    ]:
        decisions = demur.decide(said.set_axis(index), cost=0.2)
        assert decisions.to_polars()[:, :-2].drop(decisions.labels).to_dict(as_series=False) == expected
    merged = demur.merge(demur.decide(said, cost=0.2), tickets.truth[:3])
    assert merged.to_polars()["ticket"].to_list() == ["t0", "t1", "t2"]


def test_frontiers_have_the_columns_of_a_runs(tickets: Tickets) -> None:
    table = demur.frontiers(tickets.said, tickets.truth).to_pandas()
    run = demur.run(
        {"datasets": ["demo"], "learners": ["br+lr"], "losses": ["hamming"], "report": {"figures": False}},
        out="run",
    )
    assert {"rule", "axis", "share", "cost", "decided_loss"} <= set(table.columns) & set(run.frontier.columns)
