"""How a model reads its user's texts: as the spaCy pipeline before it would."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Any, TypeAlias

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from gensim_ext.storage.bundle import StrPath

from ..corpus import TokenStore, Vocabulary, tokenize
from ..corpus.private import private_copy
from ..corpus.reader import BatchReader, needed_components
from ..corpus.tokenizing import check_texts
from .settings import FACTORY

Texts: TypeAlias = Iterable[str | Doc] | TokenStore

_BATCH_DOCUMENTS = 32


@dataclass(frozen=True)
class TextReader:
    """Reads with the components of `source` that come before `component`, or with all of them.

    `disabled` components run too, if asked: `spacy train` disables frozen ones during a fit,
    though they may give the lemmas.
    """

    source: Language
    component: Any = None
    disabled: bool = False

    @property
    def nlp(self) -> Language:
        """Make every Doc with this, which leaves no string in the vocabulary that is saved."""
        return private_copy(self.source)

    @property
    def lang(self) -> str:
        return self.source.lang or "xx"

    @property
    def components(self) -> list[str]:
        nlp = self.source
        return [
            name
            for name, _ in takewhile(lambda item: item[1] is not self.component, nlp.components)
            if (self.disabled or name not in nlp.disabled)
            and nlp.get_pipe_meta(name).factory != FACTORY
        ]

    def tokens(
        self,
        texts: Texts,
        attr: str,
        base: Vocabulary | None = None,
        *,
        folder: StrPath | None = None,
        workers: int | None = 1,
    ) -> TokenStore:
        """Every document's tokens, by the word rules of `base` if there is one."""
        rules = None if base is None else base.rules
        if not isinstance(texts, TokenStore):
            options: dict[str, Any] = {"folder": folder, "workers": workers, "rules": rules}
            return tokenize(texts, self.source, attr=attr, components=self.components, **options)
        if texts.attr != attr:
            raise ValueError(
                f"The token store was made with attr={texts.attr!r}, and this model has "
                f"attr={attr!r}. Pass the texts instead, so that they are tokenised again."
            )
        return texts if rules is None else texts.under(rules)

    def docs(
        self, texts: Iterable[str | Doc], vocabulary: Vocabulary, whole_pipeline: bool
    ) -> Iterator[Doc]:
        """The texts as the component would meet them, a few at a time. Docs are not changed."""
        check_texts(texts)
        names = self.components
        if not whole_pipeline:
            names = needed_components(self.source, names, vocabulary.attr)
        reader = BatchReader(self.source, vocabulary.attr, names, vocabulary.rules)
        # A generator stays finished, unlike a corpus that is its own iterator and rewinds.
        checked = ((number, _text(number, text)) for number, text in enumerate(texts))
        groups = minibatch(checked, _BATCH_DOCUMENTS)
        return chain.from_iterable(reader.docs(dict(group)) for group in groups)


def _text(number: int, text: object) -> str | Doc:
    if not isinstance(text, str | Doc):
        raise TypeError(
            f"texts[{number}] is {text!r:.60}; expected a string or a Doc. Put an empty string "
            "where a text is missing."
        )
    return text if isinstance(text, Doc) else str(text)  # spaCy refuses numpy.str_.
