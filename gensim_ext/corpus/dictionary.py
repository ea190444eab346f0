"""A model's own copy of its vocabulary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gensim.corpora import Dictionary

MAX_TERMS = 50_000_000


def words_of(id2word: Any) -> list[str]:
    """Return the words of a Dictionary, an {id: word} mapping or a list, in id order."""
    if isinstance(id2word, Dictionary):
        # Dictionary.id2token is a cache that can be stale; token2id is the truth.
        id2word = {index: word for word, index in id2word.token2id.items()}
    elif isinstance(id2word, list | tuple | range) or _is_array(id2word):
        id2word = dict(enumerate(id2word))
    if not hasattr(id2word, "keys"):
        raise TypeError(
            f"id2word is a {type(id2word).__name__}. Pass a Gensim Dictionary or {{id: word}}."
        )
    if len(id2word) == 0:
        raise ValueError(
            "The vocabulary (id2word) is empty. If filter_extremes removed every word, lower "
            "no_below or raise no_above."
        )
    if set(id2word.keys()) != set(range(len(id2word))):
        raise ValueError(
            f"The keys of id2word must be the ids 0 to {len(id2word) - 1}, without gaps. Pass "
            "{id: word}, or call Dictionary.compactify() and build the corpus again."
        )
    words = [str(id2word[index]) for index in range(len(id2word))]
    if len(set(words)) < len(words):
        repeated = Counter(words).most_common(1)[0][0]
        raise ValueError(f"id2word gives {repeated!r} to several ids. Give each word one id.")
    return words


def _is_array(id2word: Any) -> bool:
    """As `get_feature_names_out()` or a table's columns. A Series has keys, and is a mapping."""
    return getattr(id2word, "ndim", None) == 1 and not hasattr(id2word, "keys")


def make_dictionary(words: Sequence[str] | Mapping[str, int]) -> Dictionary:
    """Return a Gensim Dictionary that numbers `words` in order."""
    dictionary = Dictionary()
    dictionary.token2id = {word: index for index, word in enumerate(words)}
    dictionary.id2token = dict(enumerate(words))
    return dictionary
