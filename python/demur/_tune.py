"""Choosing a policy from held-out rows."""

from typing import Any, Literal

from . import _demur
from ._arguments import Cost, given
from ._display import Result, flat, html_figure
from ._errors import warn
from ._policy import Policy, compiled_policy
from ._tables import PROBABILITIES
from ._truth import paired

NO_POLICY = "there is no policy"


class Tuned(Result):
    """Whether the targets are `met` and `certified`, and what the `policy` does on the held-out rows.

    Its table has the same figures for each cost that was tried.
    """

    policy: Policy | None
    """None unless the targets are met."""

    def svg(self) -> str:
        """The figure of mistakes against effort."""
        return str(self._svg)

    def _records(self) -> list[dict[str, Any]]:
        return [flat(point) for point in self._curve]

    def _repr_html_(self) -> str:
        return super()._repr_html_() + html_figure(self.svg(), "Mistakes against effort")


def tune(
    probabilities: Any,
    truth: Any,
    *,
    confidence: float = 0.95,
    row_effort: Cost | None = None,
    calibrate: str | Literal[False] | None = "auto",
    groups: Any = None,
    **keywords: Any,
) -> Tuned:
    """Finds the policy that meets the targets with the least review, and certifies it.

    The rows must be held out: unseen in training, and drawn like future ones. Targets are shares from 0 to 1,
    and hold together. If they cannot be met, the result has no policy, and suggests looser ones.

    Args:
        min_precision: At least this share of the applied labels is right.
        min_recall: At least this share of the true labels is applied or sent for review.
        max_label_error: At most this share of the decided labels is wrong.
        max_row_error: At most this share of the unreviewed rows has a mistake.
        label_budget: At most this share of the labels goes to review.
        row_budget: At most this share of the rows goes to review.
        label_precision: A precision for each label, or a dict by name, in which None stands for the others.
        label_recall: The same for recall.
        confidence: The chance, over the draw of these rows, that the guarantees hold.
        row_effort: Opening a row takes as long as answering this many labels. By default it is K, all the
            labels, or 0 with `label_budget`, `penalty` or `open_cost`.
        calibrate: The calibrator to fit on a part of the rows, or None to take the probabilities as they are.
            A `calibration` takes the place of "auto".
        groups: A value for each row, or a column's name. Rows with the same one belong together.
        max_group_rows: No group has more rows. By default it is the largest among these.
        max_true_labels: No row has more true labels, which lets recall be certified from fewer rows.
        rows_without_truth: What scored rows without a truth are: "no-labels", or "not-sampled" if the others
            are a random sample. `rows_without_scores` says the same of rows that only the truth has.
        label_values: What the truth's values mean, such as "blank=0" or "blank=missing" for NaN.
        plot: Draw mistakes against effort into this .svg, .png or .pdf file.
        report: Write one .html page on the result, to share.

    The other keywords are those of `Policy`, without a cost, and those of `decide` for reading.

    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> said = random.beta(0.2, 0.4, (2000, 3))  # synthetic
    >>> tuning = demur.tune(said, random.random(said.shape) < said, min_precision=0.95)
    >>> tuning.certified, tuning.policy.decide_one([0.999, 0.6, 0.001])
    (True, [1, 0, 0])
    """
    if row_effort is None and keywords.get("penalty") is not None:
        # A penalty that is named is all that abstaining costs.
        row_effort = 0
    keywords = given(confidence=confidence, row_effort=row_effort, calibrate=calibrate or None, **keywords)
    keywords["groups"] = groups
    for name in keywords.keys() & {"label_precision", "label_recall"}:
        shares = keywords[name] if isinstance(keywords[name], dict) else {None: keywords[name]}
        keywords[name] = [(None if label is None else str(label), share) for label, share in shares.items()]
    policy = compiled_policy(None, keywords)
    tables = paired(probabilities, truth, PROBABILITIES, keywords, is_guarantee=True)
    fields, text, found, curve, svg = _demur.tune(tables, policy, keywords)
    tuned = Tuned(fields, text, policy=found and Policy._of(found), _curve=curve, _svg=svg.decode())
    if tuned.policy is None:
        warn(f"{NO_POLICY}. " + repr(tuned).partition("\n\n")[0].replace("\n", " "), "target")
    return tuned
