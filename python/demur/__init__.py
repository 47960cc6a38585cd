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
from ._decisions import Decisions
from ._errors import ArgumentError, DataError, DemurError, DemurWarning, FileError, TargetError
from ._evaluate import Checked, Evaluated, check, evaluate
from ._frontiers import Frontiers, frontiers
from ._merge import Merged, merge
from ._policy import Policy, decide
from ._profile import RiskProfile, risk_profile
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

# These import scikit-learn where it is installed, which takes a second.
_LOADED_ON_USE = {
    "AbstainingClassifier": "_abstaining",
    "Classifier": "_classifier",
    "Learner": "_run",
    "Report": "_run",
    "Run": "_run",
    "label_probabilities": "_sklearn",
    "report": "_run",
    "run": "_run",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'demur' has no attribute {name!r}")
        return getattr(import_module(f"demur.{_LOADED_ON_USE[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
