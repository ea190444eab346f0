"""Learns a codebook's weights by ridge regression, in two steps.

1. The coded texts teach a first model, and cross-validation tells where to cut its scores.
2. That model, or else the keywords, codes the rest of the corpus, and all of it teaches a second.

The constants were tuned on ANES 3 and the restaurant sentences of SemEval-2016.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy import sparse

from ..themes.space import SentenceEncoder
from .book import Code, Codebook, CodedTexts, Weights, amounts
from .words import Keywords, Language, pieces

# A word or piece that fewer distinct texts have gets no weight of its own: it could give one away.
_FEWEST_TEXTS = 3
_CORPUS_TEXTS, _CORPUS_CHARACTERS = 5_000, 1_000_000  # More would add little but time.
# The lengths of a typical text's features: its words, their pieces, their vectors, the sentence
# encoder's vector, and a constant. That is small, so that a few examples do not claim every text.
_WORDS, _PIECES, _VECTORS, _SENTENCE, _CONSTANT = 0.7, 0.7, 0.55, 1.15, 0.35
_FIRST_PENALTY = 2.0
_CODED_WEIGHT, _GUESSED_WEIGHT = 3.0, 0.1  # In the second model, whose penalty is 1.
_LOWEST_CUT, _HIGHEST_CUT = 0.1, 0.5
# A text without a keyword gets the code if it scores this much above others without one.
_WIDENING = 0.22
_KEYWORD_EXAMPLES = 5  # A code's keywords count as much as so many examples, in setting its cut.
_SURE = 2.0  # The weight of a keyword that no coded text has put to the test.
_FOLDS, _STEPS = 5, 20


def learn(
    keywords: Mapping[str, list[str]],
    coded: CodedTexts,
    corpus: Sequence[str],
    language: Language,
    vectors: Mapping[str, np.ndarray],
    encoder: SentenceEncoder | None,
) -> Codebook:
    """`keywords` has every code. `corpus` holds uncoded texts, and `vectors` the words' own."""
    texts, size = coded.texts + _sample(corpus, coded.texts), len(coded.texts)
    stems = language.stems(texts)
    found = Keywords(list(keywords.values()), language).find(texts, stems)
    features = _Features(list(map(language.words, stems)), vectors)
    sentences = encoder(texts) if encoder and texts else np.zeros((len(texts), 0), np.float32)
    others = np.hstack([_SENTENCE * sentences, np.full((len(texts), 1), _CONSTANT, np.float32)])
    table = sparse.hstack([features.of_texts, sparse.csr_array(others)], "csr")

    has, known = coded.marks > 0, coded.marks >= 0
    taught = (has | (known & found[:size])).any(axis=0)
    hits = (found & taught).astype(np.float32)
    held_out = np.zeros(has.shape, np.float32)
    for fold in range(min(_FOLDS, size)):
        out = np.arange(size) % _FOLDS == fold
        first = _first_model(table[:size], hits[:size], has, known & ~out[:, None])
        held_out[out] = _scores(table[:size], hits[:size], first)[out]
    cuts = _cuts(np.where(known, held_out, -1), has.sum(axis=0)).clip(_LOWEST_CUT, _HIGHEST_CUT)
    prior = found.any(axis=0) * _KEYWORD_EXAMPLES
    cuts += (_HIGHEST_CUT - cuts) * prior / np.maximum(prior + has.sum(axis=0), 1)
    codes = [
        _scored(name, own, has[:, n], known[:, n] & (held_out[:, n] > cuts[n]))
        for n, (name, own) in enumerate(keywords.items())
    ]

    first = _first_model(table[:size], hits[:size], has, known)
    guessed = np.where(taught, _scores(table, hits, first) > cuts, found)
    guessed[:size][known] = has[known]
    trust = np.full(guessed.shape, _GUESSED_WEIGHT, np.float32)
    trust[:size][known & taught] = _CODED_WEIGHT
    model = _ridge(table, hits, guessed, trust)
    scores = _scores(table, hits, model)
    if len(texts) < 2 * size:  # Too few are left to tell where the second model should be cut.
        model = np.where(taught, first, model)
    else:
        cuts = _cuts(scores, guessed.sum(axis=0)).clip(_LOWEST_CUT, _HIGHEST_CUT)
    usual = (scores * ~found).sum(axis=0) / np.maximum((~found).sum(axis=0), 1)
    cuts = np.where(taught, cuts, usual + _WIDENING)

    of_features, of_sentence = np.split(model[:-2], [features.of_texts.shape[1]])
    weights = Weights(
        *features.saved(of_features),
        of_keywords=np.where(taught, 1 + model[-1], _SURE).astype(np.float32),
        of_sentence=_SENTENCE * of_sentence,
        start=(_CONSTANT * model[-2] - cuts).astype(np.float32),
    )
    return Codebook(codes, language, weights, encoder if texts else None)


def with_keywords(book: Codebook, keywords: Mapping[str, list[str]]) -> Codebook:
    """`book` with what it has learned, under new keywords. Any new codes come last."""
    old, more = book.weights, (0, len(keywords) - len(book.codes))
    codes = [*book.codes, *(Code(name, []) for name in list(keywords)[len(book.codes) :])]
    codes = [
        code if code.keywords == own else Code(code.name, own, code.examples)
        for code, own in zip(codes, keywords.values(), strict=True)
    ]
    weights = replace(
        old,
        of_terms=np.pad(old.of_terms, ((0, 0), more)),
        of_keywords=np.pad(old.of_keywords, more, constant_values=_SURE),
        of_sentence=np.pad(old.of_sentence, ((0, 0), more)),
        start=np.pad(old.start, more, constant_values=-_WIDENING),
    )
    return replace(book, codes=codes, weights=weights)


def _sample(corpus: Sequence[str], coded: Sequence[str]) -> list[str]:
    texts = sorted({text.strip() for text in corpus} - {"", *coded})
    order = np.random.default_rng(0).permutation(len(texts))[:_CORPUS_TEXTS]
    room = np.cumsum([len(texts[row]) for row in order]) <= _CORPUS_CHARACTERS
    return [texts[row] for row in order[room]]


class _Features:
    """A text's features are the sum of its words': the word itself, its pieces and its vector."""

    def __init__(self, texts: list[list[str]], vectors: Mapping[str, np.ndarray]) -> None:
        words = sorted({*chain(*texts), *vectors})
        self._words = {word: number for number, word in enumerate(words)}
        counts = _incidence(texts, self._words)
        distinct = _incidence(list(set(map(frozenset, texts))), self._words)
        uses = distinct.sum(axis=0)
        own = uses >= _FEWEST_TEXTS
        self._saved = own | np.array([word in vectors for word in words], bool)
        self._rarity = np.log((2 + len(texts)) / (1 + np.append(uses * own, 0).clip(1))) + 1
        counts.data = amounts(self._rarity[counts.indices], np.diff(counts.indptr))

        parts = list(map(pieces, words))
        names = sorted(set(chain(*parts)))
        spelled = _incidence(parts, {piece: number for number, piece in enumerate(names)})
        common = np.flatnonzero((distinct @ spelled).sign().sum(axis=0) >= _FEWEST_TEXTS)
        self._pieces = [names[number] for number in common]
        spelled = sparse.diags_array(spelled.sum(axis=1) ** -0.5) @ spelled[:, common]

        none = 0 * next(iter(vectors.values()))
        dense = np.array([vectors.get(word, none) for word in words])
        dense *= _VECTORS / _typical(np.linalg.norm(counts @ dense, axis=1))
        self._scale = 1 / _typical(np.sqrt(counts.power(2).sum(axis=1)))
        blocks = [
            self._scale * _PIECES * spelled,
            self._scale * _WORDS * sparse.eye_array(len(words), format="csr")[:, own],
            sparse.csr_array(dense),
        ]
        self._of_words = sparse.hstack(blocks, "csr", np.float32)
        self.of_texts = counts @ self._of_words

    def saved(self, model: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The terms of `Weights` with their rarity and weights, from those of the features."""
        words = [word for word, saved in zip(self._words, self._saved, strict=True) if saved]
        rarity = np.pad(self._rarity[np.append(self._saved, True)], (0, len(self._pieces)), "edge")
        of_pieces = self._scale * _PIECES * model[: len(self._pieces)]
        weights = np.vstack([(self._of_words @ model)[self._saved], of_pieces])
        return words + self._pieces, rarity.astype(np.float32), weights.astype(np.float32)


def _incidence(rows: Sequence[Collection[str]], numbers: dict[str, int]) -> sparse.csr_array:
    ends = np.cumsum([0, *map(len, rows)])
    columns = np.array([numbers[item] for item in chain(*rows)], int)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, ends), (len(rows), len(numbers)))


def _typical(lengths: np.ndarray) -> float:
    return float(lengths.mean()) if lengths.any() else 1.0


def _first_model(
    table: sparse.csr_array, hits: np.ndarray, has: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """A feature is penalised less the more it goes with the code, by its naive Bayes ratio."""
    used = np.unique(table.indices)
    present, wanted = abs(table[:, used].sign()).T, (has & known).astype(np.float32)
    by_chance = present @ known * (wanted.sum(axis=0) / known.sum(axis=0).clip(1))
    freedom = (1 + np.log((present @ wanted + 1) / (by_chance + 1)).clip(0)) ** 2
    model = np.zeros((table.shape[1] + 1, has.shape[1]), np.float32)
    trust = known / np.float32(_FIRST_PENALTY)
    model[np.append(used, -1)] = _ridge(
        table[:, used], hits, has, trust, freedom.astype(np.float32)
    )
    return model


def _ridge(
    table: sparse.csr_array,
    hits: np.ndarray,
    has: np.ndarray,
    trust: np.ndarray,
    freedom: np.ndarray | float = 1.0,
) -> np.ndarray:
    """float32 (features + 1, codes): what corrects the keywords' `hits`, and last their own weight.

    Conjugate gradients on the dual form solve all codes at once, each with its own `trust` in
    each text and its own `freedom` for each feature.
    """
    across, roots = table.T.tocsr(), np.sqrt(trust)

    def weights(dual: np.ndarray) -> np.ndarray:
        return np.vstack([freedom * (across @ (roots * dual)), (hits * roots * dual).sum(axis=0)])

    rest = roots * (has - hits)
    dual, way, error = np.zeros_like(rest), rest.copy(), np.square(rest).sum(axis=0)
    for _ in range(_STEPS):
        change = roots * (_scores(table, hits, weights(way)) - hits) + way
        step = error / ((way * change).sum(axis=0) + 1e-12)
        dual += step * way
        rest -= step * change
        error, before = np.square(rest).sum(axis=0), error
        way = rest + error / (before + 1e-12) * way
    return weights(dual)


def _scores(table: sparse.csr_array, hits: np.ndarray, model: np.ndarray) -> np.ndarray:
    return table @ model[:-1] + hits * (1 + model[-1])


def _cuts(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each code, the score that `counts` texts lie above."""
    ranked = np.pad(-np.sort(-scores, axis=0), ((1, 1), (0, 0)), constant_values=((1, 0), (0, 0)))
    return np.take_along_axis(ranked, np.array([counts, counts + 1]), 0).mean(axis=0)


def _scored(name: str, keywords: list[str], has: np.ndarray, given: np.ndarray) -> Code:
    examples, right, claimed = int(has.sum()), int((has & given).sum()), int(given.sum())
    if examples < 2:  # Held out, a single example leaves nothing to learn from.
        return Code(name, keywords, examples)
    scores = right / max(claimed, 1), right / examples, 2 * right / (claimed + examples)
    return Code(name, keywords, examples, *scores)
