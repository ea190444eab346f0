"""Lists of strings as two plain arrays, so that they can be saved and memory-mapped."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from gensim_ext import Bundle


def pack_strings(name: str, strings: Iterable[str]) -> dict[str, np.ndarray]:
    """The arrays that `Strings` reads: UTF-8 bytes, and offsets in characters."""
    strings = list(strings)
    return {
        f"{name}_text": np.frombuffer("".join(strings).encode(), np.uint8),
        f"{name}_offsets": np.cumsum([0, *map(len, strings)], dtype=np.int64),
    }


class Strings:
    """A read-only list of strings that costs no Python object until an item is read."""

    def __init__(self, bundle: Bundle, name: str) -> None:
        try:
            self._text = bundle.array(f"{name}_text", np.uint8, (None,)).tobytes().decode()
        except UnicodeDecodeError as error:
            raise bundle.damaged(f"its {name} are not UTF-8 text") from error
        self._offsets = np.array(bundle.array(f"{name}_offsets", np.int64, (None,), low=0))
        if self._offsets[-1:].tolist() != [len(self._text)]:
            raise bundle.damaged(f"the offsets of its {name} do not match their text")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self._text[self._offsets.item(index) : self._offsets.item(index + 1)]

    def take(self, indices: np.ndarray) -> list[str]:
        starts, ends = self._offsets[indices].tolist(), self._offsets[indices + 1].tolist()
        return [self._text[start:end] for start, end in zip(starts, ends, strict=True)]

    def tolist(self) -> list[str]:
        return [self._text[start:end] for start, end in pairwise(self._offsets.tolist())]
