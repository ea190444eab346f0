"""A fit's first stages: from the user's texts to tokens and a vocabulary."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc

from ..corpus import TokenStore, Vocabulary, tokenize
from ..corpus.advice import warn_of_language, warn_of_markup
from ..corpus.duplicates import settle_copies

if TYPE_CHECKING:
    from .fitting import PipelineFit

Texts = Iterable[str | Doc] | TokenStore


def read_words(
    job: "PipelineFit", texts: Texts, base: Vocabulary | None = None
) -> tuple[TokenStore, Sequence[Any] | None, Vocabulary]:
    """The documents to learn from, their metadata, and the vocabulary, which extends `base`."""
    settings = job.settings
    attr = settings.attr if base is None else base.attr
    if not isinstance(texts, TokenStore):
        store = tokenize(
            texts,
            job.nlp,
            attr=attr,
            components=job.components,
            folder=job._folder("tokens") if job.store is None else job.store,
            workers=settings.workers,
            rules=None if base is None else base.rules,
        )
    elif (store := texts).attr != attr:
        raise ValueError(
            f"The token store was made with attr={store.attr!r}, and this component has "
            f"attr={attr!r}. Pass the texts instead, so that they are tokenised again."
        )
    if job.metadata is not None and len(job.metadata) != len(store):
        raise ValueError(
            f"metadata has {len(job.metadata):,} rows for {len(store):,} documents. Give one "
            "(id, label, date) row for each document, in order."
        )
    store = store if base is None else store.under(base.rules)
    warn_of_language(store, job.nlp.lang or "xx")
    if store.rules.version > 1:
        warn_of_markup(store)
    store, rows = settle_copies(store, job.metadata, settings.distinct)
    return store, rows, Vocabulary.build(store, settings.vocabulary(job.nlp, base), base=base)
