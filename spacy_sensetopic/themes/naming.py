"""Short, distinct names for topics and themes, from the corpus's terms or a user's function."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..corpus.inflections import stem
from .contents import SubthemeContents, Terms
from .tree import pool

if TYPE_CHECKING:
    from gensim_ext import HCTModel

_CANDIDATES = 100
# Imagined uses outside the group, which keep a rare term from seeming to be its own.
_PRIOR_USES = 2
# Less than 1, so that a group which is the whole corpus has words too.
_CHANCE = 0.9
# The next four were set by reading the names of reviews, support queries and speeches.
# A name should cover more of its group than its list of words needs to.
_COVERAGE_POWER = 0.5
# A further term joins a name if the group has it this often, beside the first term.
_FURTHER_SHARE = 0.5
# A term grows into a phrase if the group has the phrase's other words this often, beside the term,
_COMPANION_SHARE = 0.5
# and the phrase itself this often: "activate my card", but not "Excel VBA".
_PHRASE_SHARE = 0.1
_MOST_WORDS = 3
# Words that start alike for so long say the same: "America", "American".
_ROOT_LETTERS = 6
# A topic with less than this share of a term has no claim to it.
_LEAST_SHARE = 0.01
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
    pairs = [(n, token2id.get(key)) for n, own in enumerate(terms.keys) for key in own.split("\t")]
    owners, ids = np.array([pair for pair in pairs if pair[1] is not None]).T
    odds = pool(owners, np.log(topics.T)[ids], len(terms)) + np.log(sizes)
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    shared = odds / odds.sum(axis=1, keepdims=True)
    shared[shared < _LEAST_SHARE] = 0
    # A topic is made of tokens, and a long text repeats the words that it is about. So a term's
    # texts count as often as they use its least repeated word.
    tokens = pool(owners, counts.sum(axis=1)[ids], len(terms))
    repeats = np.maximum(tokens / np.maximum(uses, 1), 1)
    uses = uses * np.array([repeats[list(own)].min() if own else 1 for own in terms.parts])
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
    """The group's best term, and more while they are nearly as common or the name is `taken`."""
    scores = _marking(counts, totals) * counts**_COVERAGE_POWER * weights
    parts, said, best = list[str](), set[str](), _best(scores).tolist()
    for term in best:
        needed = not parts or _signature(_JOINER.join(parts)) in taken
        shares = (
            weights[term] * counts[term] / counts[best[0]],
            (scores[term] / scores[best[0]]) ** 0.5,
        )
        if not needed and min(shares) < _FURTHER_SHARE:
            continue
        term = _completed(terms, term, counts, scores)
        roots = {terms.stems[word][:_ROOT_LETTERS] for word in terms.parts[term] or [term]}
        if not said & roots and (needed or len(said | roots) <= _MOST_WORDS):
            parts.append(terms.texts[term])
            said |= roots
    return _JOINER.join(parts)


def _completed(terms: Terms, term: int, counts: np.ndarray, scores: np.ndarray) -> int:
    """The best phrase around this term that is true of the group, or the term itself."""
    true = []
    for phrase in terms.around[term]:
        others = counts[list(set(terms.parts[phrase]) - set(terms.parts[term]))]
        # A word that is rarer than its phrase is a stop word there: the "up" of "top up".
        others = others[others >= counts[phrase]] / counts[term]
        # A phrase that adds only small words, as "top up" does, must be the usual form.
        least = _PHRASE_SHARE if len(others) else _COMPANION_SHARE
        if counts[phrase] >= least * counts[term] and (others >= _COMPANION_SHARE).all():
            true.append(phrase)
    return max(true, key=lambda phrase: scores[phrase] * terms.lengths[phrase], default=term)


def _marking(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The geometric mean of a term's count in a group, and of the group's share of all its uses.

    Uses that the group would have by chance do not count. So a word that is everywhere scores
    little, and so does a rare one.
    """
    chance = totals * (_CHANCE * counts.sum() / max(totals.sum(), 1))
    return np.maximum(counts - chance, 0) / np.sqrt(totals + _PRIOR_USES)


def _best(scores: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(scores)
    return found[np.argsort(-scores[found], kind="stable")[:_CANDIDATES]]


def _signature(name: str) -> frozenset[str]:
    """Names with the same words in another order are not distinct."""
    return frozenset(name.casefold().replace(_JOINER, " ").split())
