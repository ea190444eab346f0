"""Finds themes in a sample of the training text, whose size is bounded whatever the corpus's."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from gensim_ext import EncodedCorpus, HCTModel
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit

from ..corpus import TrainingCorpus
from ..corpus.sampling import draw_documents
from ..text.excerpts import passage
from . import learning
from .arrivals import find_subjects, mark_words
from .contents import SubthemeContents, Terms
from .grouping import divide, group_documents
from .lexicon import blank_space
from .model import NO_THEME, ThemeExamples, ThemeModel, by_size, locate
from .sample import Sample
from .space import SILENT, DocumentSpace, SentenceEncoder, nearest
from .tree import pool
from .wording import find_terms

_SAMPLE_DOCUMENTS = 12_000
_SAMPLE_TOKENS = 1_200_000
# Known tokens that show a long document's subject, and those of a sample. Longer documents make
# for a smaller one.
_ENOUGH_LENGTH, _KNOWN_TOKENS = 80, 500_000
_WIDER_DOCUMENTS = 100_000
_WIDER_TOKENS = 5_000_000
# A term or a subtheme from fewer distinct texts could give one of them away.
_FEWEST_TEXTS = 3
# A corpus of fewer texts is a toy, which would be left with no terms and no themes.
_TOY_TEXTS = 20
# At most this share of the sampled documents are too far from every theme,
_FAR_SHARE = 0.02
# and none that has this share of the median closeness, for a sample of these sizes. A small one
# fits its own centres far better than new text will.
_NEAR_ENOUGH = {0: 0.33, 5_000: 0.55}
# Known tokens. Among equally typical documents, one of this length makes the better example.
_EXAMPLE_LENGTH = 4


def find_themes(
    training: TrainingCorpus,
    hct: HCTModel,
    earlier: ThemeModel | None = None,
    *,
    num_themes: int | str = "auto",
    front_end: Any = None,
    lang: str = "xx",
    examples: bool = True,
    random_state: int = 0,
    workers: int | None = 1,
) -> ThemeModel:
    """The themes of the text that `hct` has learned from. `front_end` is a sentence encoder.

    `earlier` themes keep their ids, names and encoder, and those of new subjects follow them.
    """
    lengths = np.diff(training.corpus.offsets)
    texts = np.count_nonzero(lengths) + (earlier.contents.total if earlier else 0)
    fewest = _FEWEST_TEXTS if texts >= _TOY_TEXTS else 1
    job = _ThemeFit(training, hct, lengths, fewest, lang, examples, random_state, workers)
    if earlier:
        return job.update(earlier)
    return job.fit(None if num_themes == "auto" else int(num_themes), front_end)


def subthemes_of(themes: ThemeModel, training: TrainingCorpus, documents: np.ndarray) -> np.ndarray:
    """int32: the subtheme of each of these training documents, or -1."""
    distinct, places = np.unique(documents, return_inverse=True)
    sample = Sample.read(training, distinct, _WIDER_TOKENS)
    return themes.locate(*sample.embed(themes.space))[places]


@dataclass(frozen=True, eq=False)
class _ThemeFit:
    """`lengths` counts each text's known tokens. What is saved must come from `fewest` texts."""

    training: TrainingCorpus
    hct: HCTModel
    lengths: np.ndarray
    fewest: int
    lang: str
    examples: bool
    seed: int
    workers: int | None

    def fit(self, wanted: int | None, front_end: Any) -> ThemeModel:
        sample, space = self._sample, blank_space(self._sample, self.lang)
        rows, wider = self._rows(space)
        # One thread makes the sums repeatable.
        with threadpool_limits(1):
            words = learning.learn_words(rows, wider, len(space.vectors), self.seed, self.workers)
        space = replace(space, vectors=words.astype(np.float16))
        if front_end is not None:
            mean = unit(front_end.encode_texts(sample.texts())).mean(axis=0)
            encoder = SentenceEncoder(front_end.config, front_end.identity, mean)
            vars(encoder)["front_end"] = front_end  # It is loaded already.
            space = replace(space, encoder=encoder)
        vectors, explained = sample.embed(space)
        with threadpool_limits(1):
            centres, themes, stability = group_documents(
                vectors[explained > 0], wanted, self.fewest, self.seed
            )
        if wanted and themes.max() + 1 < wanted:
            warnings.warn(
                f"num_themes is {wanted:,}, but the text has only {themes.max() + 1:,} "
                "groups of documents that can be told apart, so there are that many themes.",
                stacklevel=3,
            )
        closeness = (nearest(vectors, centres)[1] * explained)[explained > 0]
        far, median = np.quantile(closeness if len(closeness) else 0, [_FAR_SHARE, 0.5])
        enough = np.interp(len(vectors), list(_NEAR_ENOUGH), list(_NEAR_ENOUGH.values()))
        floor = float(min(far, enough * median))
        contents, private = self._describe(vectors, explained, centres, floor)
        themes = by_size(themes, contents.documents)
        return ThemeModel(
            space=space,
            centres=centres,
            floor=floor,
            branches=themes,
            theme_of=np.append(themes, NO_THEME),
            names=[],
            stability=stability[np.unique(themes, return_index=True)[1]].astype(np.float32),
            contents=contents,
            private=private,
        ).named()

    def update(self, earlier: ThemeModel) -> ThemeModel:
        sample = self._sample
        space = blank_space(sample, self.lang, earlier.space)
        before = earlier.theme_of[earlier.locate(*sample.embed(space))]
        subjects, marks = find_subjects(*self._terms, before, earlier)
        rows = space.rows[self.training.vocabulary.ids(self._terms[0].keys), 0]
        with threadpool_limits(1):
            words = mark_words(space.vectors, rows, marks, earlier.centres)
        words = learning.place_words(words, self._rows(space)[1])
        space = replace(space, vectors=words.astype(np.float16))
        vectors, explained = sample.embed(space)
        centres, added = earlier.centres, np.zeros(0, np.int64)
        if len(marks):
            with threadpool_limits(1):
                more, added = divide(vectors, subjects, self.fewest, self.seed)
            # A subject whose texts still go to other themes is none of its own.
            found = locate(vectors, explained, np.vstack([centres, more]), earlier.floor)
            won = np.bincount(added[found[found >= len(centres)] - len(centres)], None, len(marks))
            kept = won[added] >= _FEWEST_TEXTS
            centres = np.vstack([centres, more[kept]])
            added = np.unique(added[kept], return_inverse=True)[1]
        contents, private = self._describe(vectors, explained, centres, earlier.floor)
        if private and earlier.private:
            for subtheme, example in enumerate(earlier.private.examples):
                private.examples[subtheme] = example or private.examples[subtheme]
        return replace(
            earlier,
            space=space,
            centres=centres,
            branches=np.concatenate([earlier.branches, earlier.branches.max() + 1 + added]),
            theme_of=np.insert(earlier.theme_of, -1, len(earlier.names) + added),
            contents=earlier.contents.plus(contents),
            private=private,
        ).named()

    @cached
    def _sample(self) -> Sample:
        typical = np.minimum(self.lengths[self.lengths > 0], _ENOUGH_LENGTH).mean()
        size = min(int(_KNOWN_TOKENS / typical), _SAMPLE_DOCUMENTS)
        return Sample.read(self.training, draw_documents(self.lengths, size, [])[0], _SAMPLE_TOKENS)

    @cached
    def _terms(self) -> tuple[Terms, sparse.csr_array]:
        return find_terms(self._sample, self.lang, self.fewest)

    def _rows(self, space: DocumentSpace) -> tuple[EncodedCorpus, EncodedCorpus]:
        """The words to learn from: the sample's, and those of a wider one, which has rarer words.

        A word that one text alone uses is left out, since its vector would be that text's.
        """
        documents, _ = draw_documents(self.lengths, _WIDER_DOCUMENTS, [])
        wider = Sample.read(self.training, documents, _WIDER_TOKENS).rows(space)
        texts = learning.word_weights(wider, len(space.vectors)).sign().sum(axis=0)
        kept = np.where(texts >= min(self.fewest, 2), np.arange(len(texts), dtype=np.int32), -1)
        kept[SILENT] = -1
        own, wider = (
            EncodedCorpus(kept[one.tokens], one.offsets).known()
            for one in (self._sample.rows(space), wider)
        )
        return own, wider

    def _describe(
        self, vectors: np.ndarray, explained: np.ndarray, centres: np.ndarray, floor: float
    ) -> tuple[SubthemeContents, ThemeExamples | None]:
        """What the sample, with these results of `embed`, shows of each subtheme."""
        documents, copies, size = self._sample.documents, self.training.copies, len(centres)
        found, (terms, holds) = locate(vectors, explained, centres, floor), self._terms
        weights = copies[documents] * (copies[self.lengths > 0].sum() / copies[documents].sum())
        known = self._sample.corpus.known()
        theta = self.hct.analyze(known, workers=self.workers, per_token=False).document_topics
        enough = pool(found, np.ones(len(found)), size) >= self.fewest
        contents = SubthemeContents(
            int(copies.sum()),
            pool(found, weights, size),
            pool(found, theta * weights[:, None], size).astype(np.float32),
            pool(np.where(enough[found], found, NO_THEME), holds, size),
            terms,
        )
        if not self.examples:
            return contents, None
        merit = nearest(vectors, centres)[1] * explained
        order = np.argsort(-merit * np.minimum(self.lengths[documents], _EXAMPLE_LENGTH))
        best = dict(zip(found[order][::-1].tolist(), documents[order][::-1].tolist(), strict=True))
        examples = [
            passage(self.training, best[subtheme], np.zeros(0, int)) if subtheme in best else ""
            for subtheme in range(size)
        ]
        return contents, ThemeExamples(examples)
