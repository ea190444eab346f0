"""Short, distinct names for topics and themes, from the corpus's terms or a user's function."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..corpus.inflections import stem
from .contents import SubthemeContents
from .terms import Terms, incidence

if TYPE_CHECKING:
    from gensim_ext import HCTModel

_CANDIDATES = 100
# Imagined uses outside the group, which keep a rare term from seeming to be its own.
_PRIOR_USES = 2
# Less than 1, so that a group which is the whole corpus has words too.
_CHANCE = 0.9
# These were set by reading the names of reviews, support queries and news posts.
# A name should cover more of its group than its list of words needs to.
_COVERAGE_POWER = 0.5
# How much a phrase loses when its words mostly occur apart.
_TOGETHER_POWER = 0.3
# The weight of a phrase by its number of words. Long ones are mostly quoted headlines.
_BY_WORDS = np.array([0, 1, 0.85, 0.55, 0.4])
# A negation or a particle has no score of its own, but "top up" says more than "top".
_SMALL_WORD_BONUS = 1.12
_MOST_LIFT = 2
# A second term joins the name if it scores this share of the first's.
_SECOND_SHARE = 0.55
# One word alone says little, so after it this share is enough.
_SECOND_WORD_SHARE = 0.3
_MOST_WORDS = 4
# Words that start alike for so long say the same: "America", "American".
_ROOT_LETTERS = 6
# A topic with less than this share of a term has no claim to it.
_LEAST_SHARE = 0.01
# A word grows into a phrase if the group uses the phrase's other words this often, beside the word,
_COMPANION_SHARE = 0.33
# and the phrase itself this often: "activate my card", but not "Excel VBA".
_PHRASE_SHARE = 0.05
# So it does if the phrase marks the group nearly as well: "stopped working" for "works".
_TELLING_SHARE = 0.7
# Any term is replaced by a longer one that holds more than this share of its uses.
_WHOLE_SHARE = 0.5
# Words of time and of telling mark a group well, yet say nothing of what it is about.
_VAGUE_WORDS = """ago today tonight tomorrow yesterday day week couple far soon recently earlier
    later actually absolutely really definitely totally pretty lot thing stuff way let get got make
    made going went come came try want need know think said says told look having able like etc"""
_VAGUE = frozenset(stem(_VAGUE_WORDS.split(), "en"))
_VAGUE_WEIGHT = 0.15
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
    vague = [not _VAGUE.isdisjoint(own.split("\t")) for own in terms.stems]
    weights = np.where(vague, _VAGUE_WEIGHT, 1)
    for row in range(len(kept), counts.shape[0]):
        uses = counts[[row]].toarray()[0]
        name = _name(terms, uses, totals, weights, taken) or f"{kind} {row}"
        if _signature(name) in taken:
            name = f"{name} {row}"
        names.append(name)
        taken.add(_signature(name))
    return names


def name_topics(hct: "HCTModel", contents: SubthemeContents | None = None) -> list[str]:
    """K names, from the themes' terms. Without them, the vocabulary's words stand in."""
    counts, token2id = hct.word_topic_counts, hct.id2word.token2id
    if contents is not None and len(contents.terms):
        terms, uses = contents.terms, contents.term_totals
    else:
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
        answers: list[str | None] = [given] if isinstance(given, str) else list(given)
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


def _name(
    terms: Terms,
    counts: np.ndarray,
    totals: np.ndarray,
    weights: np.ndarray,
    taken: Collection[frozenset[str]],
) -> str:
    """The group's best term, and more while they add enough or the name is `taken`."""
    scores = _naming_scores(terms, counts, totals, weights)
    name, parts, said = "", list[str](), set[str]()
    for term in _best(scores).tolist():
        if said & _roots(terms, term):
            continue
        needed = not parts or _signature(name) in taken
        if not needed:
            least = _SECOND_SHARE if len(said) > 1 else _SECOND_WORD_SHARE
            if (len(parts) > 1 and len(said) > 2) or scores[term] < least * scores.max():
                break
        if not parts:
            term = _completed(terms, term, counts * weights, _marking(counts, totals) * weights)
        term = _whole(terms, term, counts)
        roots = _roots(terms, term)
        if said & roots or not (needed or len(said) + len(roots) <= _MOST_WORDS):
            continue
        parts.append(terms.texts[term])
        said |= roots
        name = _JOINER.join(parts)
    return name


def _marking(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The geometric mean of a term's count in a group, and of the group's share of all its uses.

    Uses that the group would have by chance do not count. So a word that is everywhere scores
    little, and so does a rare one.
    """
    chance = totals * (_CHANCE * counts.sum() / max(totals.sum(), 1))
    return np.maximum(counts - chance, 0) / np.sqrt(totals + _PRIOR_USES)


def _naming_scores(
    terms: Terms, counts: np.ndarray, totals: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A phrase says all that its words do, as far as the group uses them in that phrase."""
    marking = _marking(counts, totals) * counts**_COVERAGE_POWER * weights
    said, words = terms.parts @ marking, terms.parts.sum(axis=1)
    usual = (terms.parts @ (marking * counts)) / np.maximum(said, 1e-9)
    together = np.minimum(counts / np.maximum(usual, 1e-9), 1)
    # If the group has more of "not working" than of "working", the small word is the point.
    own = counts / (totals + _PRIOR_USES)
    lift = np.sqrt(own / np.maximum(terms.parts @ own, 1e-9)).clip(1, _MOST_LIFT)
    bonus = np.where(terms.lengths > words, _SMALL_WORD_BONUS * np.where(words == 1, lift, 1), 1)
    return said * together**_TOGETHER_POWER * _BY_WORDS[words.astype(int)] * bonus


def _completed(terms: Terms, term: int, counts: np.ndarray, marking: np.ndarray) -> int:
    """The phrase around this word that is true of the group, or the term itself."""
    around = np.array(terms.around[term], int)
    if terms.lengths[term] > 1 or not len(around):
        return term
    shares, parts = counts / counts[term], terms.parts[around]
    common = (parts @ (shares < _COMPANION_SHARE) == 0) & (parts.sum(axis=1) > 1)
    usable = common & (shares[around] >= _PHRASE_SHARE)
    usable |= marking[around] >= _TELLING_SHARE * marking[term]
    merit = marking[around] / np.sqrt(terms.lengths[around])
    # Beside a far better phrase, it would give a false idea of how the word is used.
    merit *= usable & (merit >= merit.max() / 2)
    return int(around[merit.argmax()]) if merit.any() else term


def _whole(terms: Terms, term: int, counts: np.ndarray) -> int:
    """The longest phrase that most of the term's uses are part of: "top up" for "top"."""
    usual = [other for other in terms.around[term] if counts[other] > _WHOLE_SHARE * counts[term]]
    return max(usual, key=terms.lengths.__getitem__, default=term)


def _roots(terms: Terms, term: int) -> set[str]:
    return {own[:_ROOT_LETTERS] for own in terms.stems[term].split("\t")}


def _best(scores: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(scores)
    return found[np.argsort(-scores[found], kind="stable")[:_CANDIDATES]]


def _signature(name: str) -> frozenset[str]:
    """Names with the same words in another order are not distinct."""
    return frozenset(name.casefold().replace(_JOINER, " ").split())
