"""Reading a lone model's documents, with the tokens outside its vocabulary as fillers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ext import EncodedCorpus, encode_corpus, encode_documents, words_of
from gensim_ext.corpus.fillers import FillerIds, choose_fillers

from .sample import InputSource


class TokenIds(dict[str, int]):
    """{word: id}, which looks any other token up among the fillers."""

    def __init__(self, words: Sequence[str], fillers: Sequence[str]) -> None:
        super().__init__((word, index) for index, word in enumerate(words))
        self.filler_ids = FillerIds(fillers, len(words))

    def get(self, token: str, _: Any = None, /) -> int:
        return self[token] if token in self else self.filler_ids(token)


def read_training_text(
    corpus: Any, id2word: Any, fillers: Sequence[str] | None, inputs: InputSource | None, grow: bool
) -> tuple[EncodedCorpus, list[str], list[str]]:
    """Return every token's id, the vocabulary, and the fillers, which are chosen unless given."""
    if inputs is not None:  # Each token has its row, so unknown ones keep their place.
        if not callable(inputs):
            raise TypeError(
                f"inputs is a {type(inputs).__name__}. Pass a function inputs(first, end) that "
                "returns the vectors of the tokens of documents first to end, end to end."
            )
        corpus = list(corpus) if iter(corpus) is corpus else corpus
        _, known = encode_corpus(corpus, id2word, grow=grow)
        return encode_documents(corpus, known.token2id, len(known)), words_of(known), []
    if id2word is None:
        text, dictionary = encode_corpus(corpus)
        return text, words_of(dictionary), list(fillers or ())
    words = words_of(id2word)
    if isinstance(corpus, EncodedCorpus):
        corpus.check_ids(len(words) + len(fillers or ()))
        return corpus, words, list(fillers or ())
    text, dictionary = encode_corpus(corpus, words, grow=True)
    others = words_of(dictionary)[len(words) :]
    counts = text.word_counts(len(dictionary))[len(words) :].tolist()
    fillers = choose_fillers(zip(others, counts, strict=True)) if fillers is None else fillers
    if grow:
        filler_ids = FillerIds(fillers, 0)
        words = words + [token for token in others if filler_ids(token) < 0]
    ids = np.array(list(map(TokenIds(words, fillers).get, words_of(dictionary))), np.int32)
    return EncodedCorpus(ids[text.tokens], text.offsets, text.ordered), words, list(fillers)
