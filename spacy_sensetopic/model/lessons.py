"""Reads the sentences from which a user teaches a sense."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..corpus.collocations import WINDOW
from ..senses.tables import LISTED_WORDS
from ..senses.teaching import Lesson, LessonText
from .batch import Batch
from .fit import Fit


def read_lesson(fit: Fit, word: str, docs: Sequence[Doc]) -> Lesson:
    """From the first use of `word`, which is in the vocabulary, in each Doc."""
    batch = Batch(fit, docs)
    words, word_id = fit.vocabulary.words, fit.vocabulary.token2id[word]
    rows, neighbours = [], Counter[str]()
    for doc, ids, start in zip(docs, batch.corpus, batch.corpus.offsets.tolist(), strict=False):
        if word_id not in ids:
            raise ValueError(
                f"The sentence {doc.text!r:.80} does not use {word!r}, or only within a phrase. "
                "Give sentences that have the word in just this form."
            )
        first = int(np.argmax(ids == word_id))
        before, after = (part[part >= 0] for part in np.split(ids, [first]))
        near = [*before[-WINDOW:], *after[: WINDOW + 1]]
        if not (others := [words[one] for one in dict.fromkeys(near) if one != word_id]):
            raise ValueError(
                f"The model knows no other word of {doc.text!r:.80}, so it shows no sense of "
                f"{word!r}. Give a whole sentence, like those that the model was fitted on."
            )
        neighbours.update(others)
        rows.append(start + first)
    lesson = fit.inventory.read_lesson(word_id, batch.text, np.array(rows), batch.inputs)
    spans = list(map(tuple, batch.characters[rows].tolist()))
    nearest = [other for other, _ in neighbours.most_common(LISTED_WORDS)]
    return replace(lesson, private=LessonText(spans, nearest))
