"""Knowing a model's probabilities for its training rows again, so that no guarantee is tested on them.

A dtype cannot mark them: pandas caches dtypes by equality, and would pass the mark on to held-out rows.
"""

from weakref import WeakValueDictionary

import numpy as np

from ._frames import Array, plain_numbers
from ._tables import Table

_CHECKSUMS: set[frozenset[tuple[int, int]]] = set()
_ARRAYS: WeakValueDictionary[int, Array] = WeakValueDictionary()


def remember(probabilities: Array, *, has_other_rows: bool) -> None:
    """A slice counts too, unless it could be just the other rows, which were held out."""
    # Constant scores are no better on training rows, and any other rows have the same.
    if all(np.array_equal(row, probabilities[0]) for row in probabilities):
        return
    _CHECKSUMS.add(frozenset(_checksums(probabilities)))
    if not has_other_rows:
        owner = probabilities.base if isinstance(probabilities.base, np.ndarray) else probabilities
        _ARRAYS[id(owner)] = owner


def are_remembered(rows: Table) -> bool:
    """Whether the table has all of such probabilities, in any order, or is a view of some."""
    if not _CHECKSUMS:
        return False
    given = [plain_numbers(column) for _, column in rows.columns] if rows.matrix is None else [rows.matrix]
    parts = [part for part in given if isinstance(part, np.ndarray) and part.dtype == np.float64]
    found = {checksum for part in parts for checksum in _checksums(part)}
    return any(known <= found for known in list(_CHECKSUMS)) or any(
        np.may_share_memory(part, array) for array in list(_ARRAYS.values()) for part in parts
    )


def _checksums(values: Array) -> list[tuple[int, int]]:
    """Each column's length and the sum of its bits, in which the order of the rows plays no part."""
    return [(len(values), total) for total in np.ravel(values.view(np.uint64).sum(axis=0)).tolist()]
