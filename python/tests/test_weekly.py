"""A capacity, the audit of the applied labels, and a history of checks."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, Command, Tickets, make_tickets

import demur


def reviewed(new: Tickets, policy: demur.Policy) -> tuple[demur.Decisions, demur.Merged]:
    """Decides within a capacity, and types each line's true tags."""
    decisions = demur.decide(new.said, policy, review_sheet="sheet.csv", audit_applied=60, max_rows=70)
    sheet = pd.read_csv("sheet.csv")
    truth = new.truth.loc[sheet["ticket"]].to_numpy(bool)
    sheet["your_tags"] = [", ".join(np.array(LABELS)[row]) or "none" for row in truth]
    return decisions, demur.merge(decisions, sheet, output="merged.csv")


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_weeks_add_up_as_they_do_for_the_command(tickets: Tickets, command: Command) -> None:
    policy = demur.tune(tickets.said, tickets.truth, min_precision=0.8, min_recall=0.9).policy
    assert policy is not None
    policy.save("policy.toml")
    for week in (1, 2):
        new = make_tickets(600, seed=week)
        decisions, merged = reviewed(new, policy)
        checked = demur.check(decisions, merged, policy, history="weeks.history")
        assert (checked.batches, checked.rows) == (week, 60 * week)

    waiting = np.count_nonzero(decisions.abstained) - pd.read_csv("sheet.csv")["demur_suggests"].count()
    assert decisions.sheet == {"rows": 70, "audited": 0, "audited_applied": 60, "waiting": waiting}
    assert checked.waiting == waiting > 0 and "Waiting" in repr(pickle.loads(pickle.dumps(decisions)))
    truth = new.truth.to_numpy(bool)
    assert demur.evaluate(merged, new.truth).recall == pytest.approx((merged.answers[truth] == 1).mean())

    # The command knows the same batch again.
    new.said.to_csv("new.csv")
    command("decide new.csv --policy policy.toml -o decided.csv")
    before = Path("weeks.history").stat().st_size
    command("evaluate decided.csv --truth merged.csv --policy policy.toml --check --history weeks.history")
    assert demur.check(decisions, merged, policy, history="weeks.history").targets == checked.targets
    assert Path("weeks.history").stat().st_size == before


def test_a_capacity_needs_a_sheet(tickets: Tickets) -> None:
    with pytest.raises(demur.ArgumentError, match="needs `review_sheet=`"):
        demur.decide(tickets.said, cost=0.2, max_rows=10)
    with pytest.raises(demur.ArgumentError, match="max_rows"):
        demur.decide(tickets.said, cost=0.2, review_sheet="sheet.csv", max_rows=-1)
