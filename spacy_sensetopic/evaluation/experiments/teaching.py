"""How well `teach_sense` does with three examples a sense."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from spacy.language import Language

from ..results import Table
from ..sense_scores import annotate
from ..sense_sets import SenseUse, load_coarse_uses, load_twsi
from ..workspace import Workspace

EXAMPLES = 3
DRAWS = 2  # Of the examples, for each word.
_TESTED = 150  # Of each word's sentences, at most.


def teaching(work: Workspace) -> list[Table]:
    """Senses taught from three sentences, on CoarseWSD-20 (mixed) and TWSI (wide)."""
    table = Table("Teaching with three examples a sense", "Means over senses, and then words.")
    for seed in work.seeds("jtw"):
        pools = load_coarse_uses(work.data_dir, work.protocol.split)
        table.add("CoarseWSD-20", teaching_scores(work.pipeline(work.mixed, seed), *pools))
        uses = load_twsi(work.data_dir)
        table.add("TWSI", teaching_scores(work.pipeline(work.wide, seed), uses, uses))
    return [table]


def teaching_scores(
    nlp: Language, pool: Sequence[SenseUse], scored: Sequence[SenseUse]
) -> dict[str, float]:
    """Each spelling is a word, if two of its senses have examples and a further use to score."""
    pipe: Any = nlp.get_pipe("sense_topics")
    examples: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for use in dict.fromkeys(pool):
        # A lesson reads the first use in its sentence, and refuses one with no other known word.
        known = [token.lower_ for token in nlp.make_doc(use.text) if token.lower_ in pipe.inventory]
        if known.count(use.spelling) == 1 < len(known):
            examples[use.spelling][str(use.label)].append(use.text)
    rng, scores = np.random.default_rng(0), []
    for word, own in examples.items():
        uses = [use for use in scored if use.spelling == word]
        uses = [uses[row] for row in rng.permutation(len(uses))[:_TESTED]]
        present = {use.label for use in uses}
        own = {k: texts for k, texts in own.items() if len(set(texts)) > EXAMPLES and k in present}
        if len(own) > 1 and pipe.senses(word):
            draws = [
                {k: rng.permutation(sorted(set(v)))[:EXAMPLES].tolist() for k, v in own.items()}
                for _ in range(DRAWS)
            ]
            found = list(filter(None, (list(_taught(nlp, word, one, uses)) for one in draws)))
            scores += [np.mean(found, axis=0)] if found else []
    names = "Taught alone: found", "Other uses moved", "All taught: right", "All taught: wrong"
    return dict(zip(names, np.mean(scores, axis=0), strict=True)) | {"Words": len(scores)}


def _taught(
    nlp: Language, word: str, lessons: dict[str, list[str]], uses: list[SenseUse]
) -> Iterator[float]:
    """The four shares of `teaching_scores`, for one word and one draw of examples."""
    pipe: Any = nlp.get_pipe("sense_topics")
    shown = {text for sentences in lessons.values() for text in sentences}
    uses = [use for use in uses if use.text not in shown and use.label in lessons]
    gold = np.array([use.label for use in uses])

    def answers(senses: Sequence[str]) -> np.ndarray:
        """For each use, which of these senses it gets once they are taught, or ""."""
        taught = {pipe.teach_sense(word, sense, lessons[sense]): sense for sense in senses}
        (labels,) = annotate(nlp, uses)
        pipe.clear_edits()
        return np.array([taught.get(label, "") for label in labels])

    if len(senses := sorted(set(gold.tolist()))) < 2:  # One sentence may show two senses.
        return
    alone, together = {one: answers([one]) == one for one in senses}, answers(list(lessons))
    yield np.mean([alone[one][gold == one].mean() for one in senses])
    yield np.mean([alone[one][gold != one].mean() for one in senses])
    yield np.mean([(together[gold == one] == one).mean() for one in senses])
    yield np.mean([np.isin(together[gold == one], ["", one], invert=True).mean() for one in senses])
