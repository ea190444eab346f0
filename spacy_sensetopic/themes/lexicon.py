"""Which uses of words share a vector: inflections do, and a word and its negation do not."""

from dataclasses import replace

import numpy as np

from ..corpus.inflections import stem
from ..corpus.phrases import NEGATIONS
from .learning import word_weights
from .sample import Sample
from .space import SILENT, DocumentSpace

_RARELY_NEGATED = 1
# Texts in which a word must be negated, for that to have a vector of its own.
_NEGATED_TEXTS = 3
# spaCy cuts "won't" into "wo" and "n't".
_MORE_NEGATIONS = {
    "en": ("n't", "n’t", "nt", "wo", "nothing", "nor", "isnt", "wasnt"),
    "de": ("keinen", "keinem", "keiner", "nichts"),
}
# What people write to leave a question unanswered: alone, and after a negation.
_NON_ANSWERS = "n/a n.a na nil idk dk dunno nope nah".split()  # noqa: SIM905
_NEGATED_NON_ANSWERS = {
    "en": "answer applicable clue comment idea know opinion response sure",
    "de": "ahnung angabe kommentar",
    "es": "aplica comentario idea",
    "fr": "avis commentaire",
    "it": "commento idea",
    "nl": "commentaar idee mening",
    "pt": "comentário ideia",
}


def blank_space(sample: Sample, lang: str, earlier: DocumentSpace | None = None) -> DocumentSpace:
    """A space with rows for the whole vocabulary. Those that `earlier` lacks have zero vectors."""
    if earlier is None:
        negations = [*NEGATIONS.get(lang, ()), *_MORE_NEGATIONS.get(lang, ())]
        stop_words = sorted(sample.training.vocabulary.stop_words or ())
        earlier = DocumentSpace(np.zeros((2, 0)), np.zeros((0, 2), np.int32), negations, stop_words)
    words, known, size = sample.training.vocabulary.words, len(earlier.rows), len(earlier.vectors)
    stems = stem(words, lang)
    pairs = dict(zip(stems[:known][::-1], earlier.rows[::-1].tolist(), strict=True))
    new = [own for own in dict.fromkeys(stems) if own not in pairs]
    # Until the negations have been counted, each has the row after its word's.
    pairs |= {own: [size + 2 * n, size + 2 * n + 1] for n, own in enumerate(new)}
    rows = np.array([*earlier.rows.tolist(), *map(pairs.get, stems[known:])], np.int32)
    rows[known:][np.isin(words[known:], _NON_ANSWERS + earlier.negations)] = SILENT
    uses = word_weights(sample.rows(replace(earlier, rows=rows)), size + 2 * len(new))
    rare = (rows[:, 1] >= size) & (uses.sign().sum(axis=0)[rows[:, 1]] < _NEGATED_TEXTS)
    rows[rare, 1] = _RARELY_NEGATED
    empty = stem(_NEGATED_NON_ANSWERS.get(lang, "").split(), lang)
    rows[known:][np.isin(stems[known:], empty), 1] = SILENT
    used = np.union1d(np.arange(size), rows)
    vectors = np.pad(earlier.vectors, ((0, len(used) - size), (0, 0)))
    return replace(earlier, vectors=vectors, rows=np.searchsorted(used, rows).astype(np.int32))
