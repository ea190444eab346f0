"""A fit's first stages: from the user's texts to tokens and a vocabulary."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from spacy.tokens import Doc

from ..corpus import TokenStore, Vocabulary, tokenize
from ..corpus.advice import warn_of_language, warn_of_markup
from ..corpus.duplicates import settle_copies

if TYPE_CHECKING:
    from .fitting import PipelineFit

Texts = Iterable[str | Doc] | TokenStore


def read_words(
    job: "PipelineFit", texts: Texts, base: Vocabulary | None = None
) -> tuple[TokenStore, np.ndarray | None, Vocabulary]:
    """The documents to learn from, which they are if not all, and a vocabulary after `base`."""
    store, kept = settle_copies(read_tokens(job, texts, base), job.settings.distinct)
    return store, kept, Vocabulary.build(store, job.settings.vocabulary(job.nlp, base), base=base)


def read_tokens(job: "PipelineFit", texts: Texts, base: Vocabulary | None = None) -> TokenStore:
    """Every document's tokens, by the word rules of `base` if there is one."""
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
    return store
