"""Short, distinct names for topics and themes, from the corpus's terms or a user's function."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ext import HCTModel

from .terms import Terms, incidence

_CANDIDATES = 100
# Imagined uses outside the group, which keep a rare term from seeming to be its own.
_PRIOR_USES = 2
# These were set by reading the names of reviews, support queries and news posts.
# A name should cover more of its group than its list of words needs to.
_COVERAGE_POWER = 0.25
# How much a phrase loses when its words mostly occur apart.
_TOGETHER_POWER = 0.3
# The weight of a phrase by its number of words. Long ones are mostly quoted headlines.
_BY_WORDS = np.array([0, 1, 0.85, 0.55, 0.4])
# A negation or a particle has no score of its own, but "top up" says more than "top".
_SMALL_WORD_BONUS = 1.12
# A second term joins the name if it scores this share of the first's.
_SECOND_SHARE = 0.55
_MOST_WORDS = 4
# A topic with less than this share of a term has no claim to it.
_LEAST_SHARE = 0.01
_JOINER = ", "


@dataclass(frozen=True)
class NameRequest:
    """What a naming function is told of one topic or theme.

    Attributes:
        kind: "topic" or "theme".
        name: the automatic name.
        words: its leading words, the best first.
        examples: passages from its documents; none if examples are off.
    """

    kind: str
    id: int
    name: str
    words: list[str]
    examples: list[str]


Namer = Callable[[list[NameRequest]], Iterable[str | None]]


def rank_words(terms: Terms, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The single words that mark a group with these (terms,) counts, the best first."""
    return _best(_marking(counts, totals) * (terms.lengths == 1))


def choose_names(
    terms: Terms, counts: sparse.csr_array, totals: np.ndarray, kind: str, kept: Sequence[str] = ()
) -> list[str]:
    """A name for each row of `counts`, unlike any other. The first rows have the names `kept`."""
    names, taken = list(kept), {_signature(name) for name in kept}
    for row in range(len(kept), counts.shape[0]):
        scores = _naming_scores(terms, counts[[row]].toarray()[0], totals)
        name, parts, said = f"{kind} {row}", [], set[str]()
        for term in _best(scores).tolist():
            stems = terms.stems[term].split("\t")
            if said.intersection(stems):
                continue
            if parts and _signature(name) not in taken:
                if len(parts) > 1 or scores[term] < _SECOND_SHARE * scores.max():
                    break
                if len(said) + len(stems) > _MOST_WORDS:
                    continue
            parts.append(terms.texts[term])
            said.update(stems)
            name = _JOINER.join(parts)
        if _signature(name) in taken:
            name = f"{name} {row}"
        names.append(name)
        taken.add(_signature(name))
    return names


def name_topics(
    hct: HCTModel, terms: Terms | None = None, uses: np.ndarray | None = None
) -> list[str]:
    """K names. `uses` counts each term. Without terms, the vocabulary's words stand in."""
    counts, token2id = hct.word_topic_counts, hct.id2word.token2id
    if terms is None or uses is None:
        words = [hct.id2word[number] for number in range(len(counts))]
        terms = Terms([word.replace("_", " ") for word in words], words, words)
        uses = counts.sum(axis=1)
    # A term's topics are those that all its words share: p(topic) times each p(word | topic).
    sizes, topics = counts.sum(axis=0) + 1, hct.get_topics()
    parts = [[token2id[key] for key in keys.split("\t") if key in token2id] for keys in terms.keys]
    odds = incidence(parts, len(counts)) @ np.log(topics.T) + np.log(sizes)
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    shared = odds / odds.sum(axis=1, keepdims=True)
    shared[shared < _LEAST_SHARE] = 0
    return choose_names(terms, sparse.csr_array(shared.T * uses), uses, "topic")


def ask_namer(namer: Namer, requests: list[NameRequest], kept: Sequence[str] = ()) -> list[str]:
    """`kept`, then the function's names. Where it gives none, or fails, the automatic ones stay."""
    try:
        given = namer(requests)
        answers = [given] if isinstance(given, str) else list(given)
        if len(answers) != len(requests) or not all(isinstance(a, str | None) for a in answers):
            raise ValueError(f"it gave {answers!r:.80} for {len(requests)} requests")
    except Exception as error:  # A language model's outage must not cost the fit.
        warnings.warn(
            f"The naming function failed ({type(error).__name__}: {error}), so the names are the "
            "automatic ones. It takes a list of requests and returns a string or None for each. "
            "To try again without a fit, call pipe.name_with(function).",
            stacklevel=2,
        )
        answers = [None] * len(requests)
    names = list(kept)
    for request, answer in zip(requests, answers, strict=True):
        name = " ".join((answer or "").split()) or request.name
        repeated = name.casefold() in map(str.casefold, names)
        names.append(f"{name} ({request.id})" if repeated else name)
    return names


def _marking(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The geometric mean of a term's count in a group, and of the group's share of all its uses.

    So a word that is everywhere scores little, and so does a rare one.
    """
    return counts / np.sqrt(totals + _PRIOR_USES)


def _naming_scores(terms: Terms, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A phrase says all that its words do, as far as the group uses them in that phrase."""
    marking = _marking(counts, totals) * counts**_COVERAGE_POWER
    said, words = terms.parts @ marking, terms.parts.sum(axis=1)
    usual = (terms.parts @ (marking * counts)) / np.maximum(said, 1e-9)
    together = np.minimum(counts / np.maximum(usual, 1e-9), 1)
    bonus = np.where(terms.lengths > words, _SMALL_WORD_BONUS, 1)
    return said * together**_TOGETHER_POWER * _BY_WORDS[words.astype(int)] * bonus


def _best(scores: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(scores)
    return found[np.argsort(-scores[found], kind="stable")[:_CANDIDATES]]


def _signature(name: str) -> frozenset[str]:
    """Names with the same words in another order are not distinct."""
    return frozenset(name.casefold().replace(_JOINER, " ").split())
