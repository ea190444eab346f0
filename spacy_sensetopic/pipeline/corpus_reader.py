"""`sensetopic.Texts.v1`: any file that `sensetopic train` reads, as a corpus for `spacy train`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..readers import Reader, ReadOptions


@dataclass
class TextFiles:
    path: str | None
    limit: int
    options: ReadOptions

    def texts(self) -> Iterator[str]:
        if self.path is None:
            raise ValueError(
                "The corpus has no path. Give one, as in: spacy train config.cfg --paths.train "
                "texts.txt"
            )
        records = islice(Reader(self.path, self.options), self.limit or None)
        return (record.text for record in records)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        for text in self.texts():
            if text:
                doc = nlp.tokenizer(text)
                yield Example(doc, doc.copy())


@registry.readers("sensetopic.Texts.v1")
def make_text_files(
    path: str | None, limit: int = 0, options: dict[str, Any] | None = None
) -> TextFiles:
    """`limit` counts documents, and 0 reads them all. `options` are those of `ReadOptions`."""
    return TextFiles(path, limit, ReadOptions(**options or {}))
