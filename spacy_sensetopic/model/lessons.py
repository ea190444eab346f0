"""Reads the sentences from which a user teaches a sense."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..corpus.collocations import WINDOW
from ..senses.tables import LISTED_WORDS
from ..senses.teaching import Lesson, LessonText
from .annotation import read_ids
from .fit import Fit
from .outputs import ModelOutputs


def read_lesson(model: Fit, word: str, docs: Sequence[Doc]) -> Lesson:
    """From the first use of `word`, which is in the vocabulary, in each Doc."""
    corpus, tokens, tails = read_ids(model, docs)
    words, word_id = model.vocabulary.words, model.vocabulary.token2id[word]
    rows, spans, neighbours = [], [], Counter[str]()
    for doc, ids, start in zip(docs, corpus, corpus.offsets.tolist(), strict=False):
        if word_id not in ids:
            raise ValueError(
                f"The sentence {doc.text!r:.80} does not use {word!r}, or only within a phrase. "
                "Give sentences that have the word in just this form."
            )
        first = last = int(np.argmax(ids == word_id))
        while start + last + 1 in tails:
            last += 1
        near = [
            *ids[:first][ids[:first] >= 0][-WINDOW:],
            *ids[first:][ids[first:] >= 0][: WINDOW + 1],
        ]
        if not (others := [words[one] for one in dict.fromkeys(near) if one != word_id]):
            raise ValueError(
                f"The model knows no other word of {doc.text!r:.80}, so it shows no sense of "
                f"{word!r}. Give a whole sentence, like those that the model was fitted on."
            )
        neighbours.update(others)
        rows.append(start + first)
        spans.append((doc[first].idx, doc[last].idx + len(doc[last])))
    outputs = ModelOutputs(model, docs, corpus, frozenset(), tokens[:, -1])
    lesson = model.inventory.read_lesson(word_id, outputs.text, np.array(rows), outputs.inputs)
    nearest = [other for other, _ in neighbours.most_common(LISTED_WORDS)]
    return replace(lesson, private=LessonText(spans, nearest))
