"""Keyword arguments on their way to the compiled part, which refuses any that it does not know."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeGuard

import numpy as np

FilePath: TypeAlias = str | os.PathLike[str]
Cost: TypeAlias = float | str


def is_path(value: object) -> TypeGuard[FilePath]:
    return isinstance(value, str | os.PathLike)


def plain(value: Any) -> Any:
    """The value with paths as text, and NumPy's numbers and all collections as Python's own."""
    if is_path(value):
        return str(os.fspath(value))
    if isinstance(value, np.generic | np.ndarray) and value.dtype != object:
        return value.tolist()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    return value


def names(value: Any) -> list[str]:
    """One name or several, as a list."""
    value = plain(value)
    return [str(name) for name in value] if isinstance(value, list) else [str(value)]


def given(**arguments: Any) -> dict[str, Any]:
    """The arguments that are not None. Columns are named by text, whatever a frame calls them."""
    keywords = {name: plain(value) for name, value in arguments.items() if value is not None}
    for key in keywords.keys() & {"id", "ignore", "nominal", "text", "show", "labels"}:
        if key != "labels" or isinstance(keywords[key], list):
            keywords[key] = names(keywords[key])
    return keywords
