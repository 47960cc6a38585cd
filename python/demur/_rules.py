"""Python's functions as the rules of a run."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._frames import Array

Function = Callable[..., Any]


def by_name(argument: str, functions: Mapping[str, Function] | None, *parameters: str) -> list[Any]:
    """The names and functions of an argument of `run`, each of which must take these parameters."""
    wanted = f"a function of ({', '.join(parameters)})"
    if not isinstance(functions, Mapping | None):
        raise ArgumentError(f"`{argument}` must be a dict that gives each name {wanted}")
    for name, function in (functions or {}).items():
        # A rule that learns nothing may leave its last two out.
        counts = [len(parameters), 1] if argument == "rules" else [len(parameters)]
        if not isinstance(name, str) or not any(_takes(function, count) for count in counts):
            raise ArgumentError(f"`{argument}` must give each name {wanted}, and does not for {name!r}")
    return list((functions or {}).items())


def rules(functions: Mapping[str, Function] | None) -> list[Any]:
    """Each rule's name, its checked function, and whether it learns."""
    named = by_name("rules", functions, "probabilities", "held_out", "truth")
    return [(name, partial(_levels, function), _learns(function)) for name, function in named]


def _learns(function: Function) -> bool:
    """The settings of `rule(probabilities, margin=0.1, levels=100)` must keep their defaults."""
    try:
        second = list(inspect.signature(function).parameters.values())[1:2]
    except ValueError:
        return True
    is_setting = any(it.default is not it.empty and it.name != "held_out" for it in second)
    return _takes(function, 3) and not is_setting


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        # Some compiled functions do not say.
        return True
    return True


def _levels(function: Function, probabilities: Array, *learned: Array) -> Iterator[Array]:
    levels = function(probabilities, *learned)
    if not isinstance(levels, Iterable):
        raise TypeError(f"it returned {type(levels).__name__}; yield one array for each level of review")
    for level, given in enumerate(levels):
        is_masked = isinstance(given, np.ma.MaskedArray)
        decisions = np.asarray(given.astype(np.float64).filled(-1) if is_masked else given)
        if decisions.shape != probabilities.shape:
            raise ValueError(
                f"level {level} has the shape {decisions.shape}, and the probabilities "
                f"{probabilities.shape}; yield one such array for each level of review"
            )
        others = decisions[~np.isin(decisions, (1, 0, -1))]
        if others.size:
            raise ValueError(f"level {level} has {others[0]}; a decision is 1, 0, or -1 to abstain")
        yield np.ascontiguousarray(decisions, np.int8)
