"""Remembering a number for each 64-bit hash, and finding many at once."""

from collections.abc import Callable

import numpy as np

_PLACES = 1 << 18
"""8 MB. Few of a text's tokens then share their place with two others that are in use."""


class HashMemo:
    """A cache of constant size. A hash's low bits give its place, which keeps the latest two.

    An entry is `hash ^ value` beside `value`. One that two threads have written half each then
    matches no hash, so threads need no lock. A copy or a pickle starts empty.
    """

    def __init__(self) -> None:
        self._table = np.zeros((_PLACES, 4), np.int64)
        self._table[0, ::2] = 1  # Or the hash 0 would seem to be there.

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return HashMemo, ()

    def __call__(self, hashes: np.ndarray, value_at: Callable[[int], int]) -> np.ndarray:
        """Return the int64 values of uint64 `hashes`, asking `value_at(index)` for any it lacks."""
        keys = hashes.view(np.int64)
        check, value, older_check, older = self._table.take(keys & (_PLACES - 1), axis=0).T
        is_latest = check ^ value == keys
        values = np.where(is_latest, value, older)
        missing = np.flatnonzero(~is_latest & (older_check ^ older != keys))
        if len(missing):
            new, first, inverse = np.unique(keys[missing], return_index=True, return_inverse=True)
            found = np.array([value_at(index) for index in missing[first].tolist()], np.int64)
            places = new & (_PLACES - 1)
            self._table[places] = np.column_stack([new ^ found, found, self._table[places, :2]])
            values[missing] = found[inverse]
        return values
