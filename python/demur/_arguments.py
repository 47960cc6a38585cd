"""Keyword arguments on their way to the compiled part."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from ._errors import ArgumentError

FilePath: TypeAlias = str | os.PathLike[str]
Cost: TypeAlias = float | str

# The command line's flags for reading. Those of the first kind apply to arrays and frames too.
TABLE_KEYS = ("labels", "id", "ignore")
FILE_KEYS = (
    "nominal",
    "label_values",
    "list_separator",
    "delimiter",
    "decimal",
    "header_line",
    "encoding",
    "sheet",
    "long",
    "abstain_as",
    "data_dir",
)


def is_path(value: object) -> TypeGuard[FilePath]:
    return isinstance(value, str | os.PathLike)


def plain(value: Any) -> Any:
    """The value with paths as text, and NumPy's numbers and all collections as Python's own."""
    if is_path(value):
        return str(os.fspath(value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    return value


def given(**arguments: Any) -> dict[str, Any]:
    """The arguments that are not None."""
    return {name: plain(value) for name, value in arguments.items() if value is not None}


def names(value: Any) -> list[str]:
    """One name, several or none, as a list."""
    if value is None:
        return []
    return [str(name) for name in value] if isinstance(value, list) else [str(value)]


def reading(keywords: Mapping[str, Any], *inputs: object) -> dict[str, Any]:
    """Checks the keywords that say how these inputs are read."""
    for key in keywords:
        if key not in TABLE_KEYS + FILE_KEYS:
            close = get_close_matches(key, TABLE_KEYS + FILE_KEYS, n=1)
            advice = f"; did you mean `{close[0]}`?" if close else ""
            raise ArgumentError(f"there is no argument `{key}`{advice}")
    read = given(**keywords)
    if not any(is_path(source) for source in inputs):
        for key in read:
            if key in FILE_KEYS:
                raise ArgumentError(f"`{key}` says how a file is read, and none is given")
    if isinstance(read.get("labels"), list):
        read["labels"] = names(read["labels"])
    for key in ("id", "ignore"):
        if key in read:
            read[key] = names(read[key])
    return read
