"""Multi-label classification that knows when not to answer.

>>> import demur
>>> demur.decide([[0.95, 0.4, 0.1], [0.02, 0.85, 0.9]], cost=0.2).answers
array([[ 1, -1,  0],
       [ 0,  1,  1]], dtype=int8)

A -1 is a label that is left for review. `tune` chooses the cost with a guarantee, `AbstainingClassifier` does
that for any scikit-learn estimator, and `run` compares learners and penalties.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _demur
from ._calibration import Calibrated, Calibration, calibrate
from ._dataset import Dataset, load_dataset
from ._decisions import Decisions, Merged
from ._errors import ArgumentError, DataError, DemurError, DemurWarning, FileError, TargetError
from ._frontiers import Frontiers, frontiers
from ._policy import Policy, decide
from ._profile import RiskProfile, risk_profile
from ._review import Checked, Evaluated, check, evaluate, merge
from ._sets import LabelSets
from ._tables import ABSTAIN
from ._tune import Tuned, tune
from ._watcher import configure

if TYPE_CHECKING:
    from ._abstaining import AbstainingClassifier
    from ._classifier import Classifier
    from ._run import Learner, Report, Run, report, run
    from ._sklearn import label_probabilities

__version__ = _demur.VERSION
__all__ = [
    "ABSTAIN",
    "AbstainingClassifier",
    "ArgumentError",
    "Calibrated",
    "Calibration",
    "Checked",
    "Classifier",
    "DataError",
    "Dataset",
    "Decisions",
    "DemurError",
    "DemurWarning",
    "Evaluated",
    "FileError",
    "Frontiers",
    "LabelSets",
    "Learner",
    "Merged",
    "Policy",
    "Report",
    "RiskProfile",
    "Run",
    "TargetError",
    "Tuned",
    "calibrate",
    "check",
    "configure",
    "decide",
    "evaluate",
    "frontiers",
    "label_probabilities",
    "load_dataset",
    "merge",
    "report",
    "risk_profile",
    "run",
    "tune",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Loads on first use what imports scikit-learn, which takes a second where it is installed."""
        if name not in __all__:
            raise AttributeError(f"module 'demur' has no attribute {name!r}")
        return (vars(import_module("demur._abstaining")) | vars(import_module("demur._run")))[name]

    def __dir__() -> list[str]:
        return __all__
