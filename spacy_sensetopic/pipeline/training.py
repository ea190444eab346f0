"""What the component needs under `spacy train`: its texts, and scores to report."""

import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import resolve_dot_names

from gensim_ext import check_int

from ..analysis.coherence import TOP_WORDS, WHOLE_DOCUMENT, PairCounts, diversity
from ..analysis.summary import top_word_ids
from ..model.batch import Batch
from ..model.fit import Fit
from .corpus_reader import TextFiles

logger = logging.getLogger(__name__)

# With max_epochs = -1, spaCy shows `initialize` only this many examples.
_STREAMED_SAMPLE = 100
_PLACEHOLDER = ["x", "y", "z"]


def training_texts(
    get_examples: Callable[[], Iterable[Example]], nlp: Language, max_documents: int | None
) -> Iterable[str | Doc] | None:
    """The whole training corpus, or None for the placeholder of a bare `nlp.initialize()`."""
    if max_documents is not None:
        check_int("max_documents", max_documents, 1)
    examples = iter(get_examples())
    head = list(islice(examples, _STREAMED_SAMPLE + 1))
    if len(head) == 1 and [token.text for token in head[0].predicted] == _PLACEHOLDER:
        return None
    texts: Iterable[str | Doc] = map(_text_of, chain(head, examples))
    config = nlp.config.interpolate()
    if len(head) == _STREAMED_SAMPLE and config["training"]["max_epochs"] == -1:
        logger.info("Reading the whole training corpus. If it has no end, set max_documents.")
        (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
        # Plain strings are tokenised in parallel.
        texts = corpus.texts() if isinstance(corpus, TextFiles) else map(_text_of, corpus(nlp))
    return islice(texts, max_documents)


def _text_of(example: Example) -> str | Doc:
    # A string goes through the earlier components, as it will when it is annotated. Only a Doc
    # that came without its spaces has no text to give.
    doc = example.predicted
    return doc if doc.has_unknown_spaces else doc.text


def as_texts(items: Any) -> Any:
    """`items`, unread, unless they are the Examples of spaCy's training loop; then None."""
    if not isinstance(items, Iterable):
        return items
    iterator = iter(items)
    head = list(islice(iterator, 1))
    if head and isinstance(head[0], Example):
        return None
    return chain(head, iterator) if iterator is items else items


def score(model: Fit, docs: Sequence[Doc]) -> dict[str, float | None]:
    """Higher is better for each.

    topic_npmi: the mean NPMI, by whole documents, of the pairs among each topic's ten top words.
        Pairs with a word that `docs` lack say nothing, and are left out.
    topic_diversity: the share of distinct words among all the topics' top words.
    known_words: the share of alphabetic tokens, stop words aside, that are in the vocabulary.
    """
    top = top_word_ids(model.hct, TOP_WORDS)
    scores = {"topic_npmi": None, "topic_diversity": diversity(top)}
    if not docs:
        return {**scores, "known_words": None}
    batch = Batch(model, docs)
    covered = batch.filled(batch.corpus.tokens >= 0)[batch.is_word]
    return {
        **scores,
        "topic_npmi": PairCounts.count(batch.corpus, top, window=WHOLE_DOCUMENT).pooled_npmi(),
        "known_words": float(covered.mean()) if len(covered) else None,
    }
