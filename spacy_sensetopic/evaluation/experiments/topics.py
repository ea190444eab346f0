"""Topic coherence, on the training text or an outside one; c_v against K (JTW's Figure 2)."""

from functools import cached_property

import numpy as np

from gensim_ext import EncodedCorpus

from ..coherence import coherence, diversity, top_words
from ..protocol import MODELS
from ..results import Table
from ..workspace import Corpus, Workspace

_NAMED_WORDS = 20


class TopicScorer:
    """Scores topics over `corpus`'s vocabulary, on the reference text if there is one."""

    def __init__(self, work: Workspace, corpus: Corpus) -> None:
        self._work, self._corpus = work, corpus
        text = "the training text" if work.reference is None else "the reference text"
        self.description = f"Each topic's ten most probable words, counted in {text}."

    @cached_property
    def _text(self) -> EncodedCorpus:
        reference = self._work.reference
        return self._corpus.encoded if reference is None else self._corpus.encode(reference)

    def __call__(self, topics: np.ndarray, measure: str = "c_npmi") -> float:
        words = self._corpus.words
        score, missing = coherence(top_words(topics), self._text, len(words), measure)
        if len(missing):
            named = ", ".join(words[index] for index in missing[:_NAMED_WORDS])
            more = len(missing) - _NAMED_WORDS
            self._work.note(
                f"Top words of a model with K = {len(topics)} that the text lacks, and that are "
                f"not scored: {named}{f' and {more} more' * (more > 0)}."
            )
        return score

    def scores(self, topics: np.ndarray) -> dict[str, float]:
        return {"NPMI": self(topics), "Diversity": diversity(top_words(topics))}


def topic_counts(work: Workspace) -> list[Table]:
    """c_v against the number of topics on 20 Newsgroups, plotted."""
    corpus = work.news
    scorer = TopicScorer(work, corpus)
    table = Table("c_v against the number of topics, on news", scorer.description, axis="Topics")
    variety = Table("Diversity against the number of topics, on news", axis="Topics")

    def add(model: str, topics: np.ndarray) -> None:
        table.add(MODELS[model], {str(len(topics)): scorer(topics, "c_v")})
        variety.add(MODELS[model], {str(len(topics)): diversity(top_words(topics))})

    for count in work.protocol.coherence_topics:
        for seed in work.seeds("jtw"):
            add("jtw", work.jtw(corpus, work.hct(corpus, count, seed), seed).get_topics())
        for seed in work.seeds("hct"):
            add("hct", work.hct(corpus, count, seed).get_topics())
        for model in ("tomotopy", "gensim-lda"):
            for seed in work.seeds(model):
                add(model, work.peer(model, corpus, count, seed)["topics"])
    return [table, variety]
