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
from ..corpus.sampling import draw_documents, gather
from ..text.excerpts import passage
from .arrivals import find_subjects, mark_words
from .contents import SubthemeContents, Terms
from .grouping import divide, group_documents
from .learning import learn_words, place_words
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
_WIDER_TOKENS = 4_000_000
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
    training: TrainingCorpus, hct: HCTModel, earlier: ThemeModel | None = None, **settings: Any
) -> ThemeModel:
    """The themes of the text that `hct` has learned from. `_ThemeFit` lists the `settings`.

    `earlier` themes keep their ids, names and encoder, and those of new subjects follow them.
    """
    texts = len(training.store) + (earlier.contents.total if earlier else 0)
    job = _ThemeFit(training, hct, _FEWEST_TEXTS if texts >= _TOY_TEXTS else 1, **settings)
    return job.update(earlier) if earlier else job.fit()


def subthemes_of(themes: ThemeModel, training: TrainingCorpus, documents: np.ndarray) -> np.ndarray:
    """int32: the subtheme of each of these training documents, or -1."""
    distinct, places = np.unique(documents, return_inverse=True)
    sample = Sample.read(training, distinct, _WIDER_TOKENS)
    return themes.locate(*sample.embed(themes.space))[places]


@dataclass(frozen=True, eq=False)
class _ThemeFit:
    """What is saved must come from `fewest` texts. `front_end` is a sentence encoder to join."""

    training: TrainingCorpus
    hct: HCTModel
    fewest: int
    num_themes: int | str
    front_end: Any
    lang: str
    examples: bool
    random_state: int
    workers: int | None

    def fit(self) -> ThemeModel:
        sample, seed, front_end = self._sample, self.random_state, self.front_end
        wanted = None if self.num_themes == "auto" else int(self.num_themes)
        space = blank_space(sample, self.lang)
        with threadpool_limits(1):  # One thread makes the sums repeatable.
            words, *others = learn_words(sample.rows(space), len(space.vectors), seed, self.workers)
        space = self._with_rare_words(space, words)
        if front_end is not None:
            mean = unit(front_end.encode_texts(sample.texts())).mean(axis=0)
            encoder = SentenceEncoder(front_end.config, front_end.identity, mean)
            vars(encoder)["front_end"] = front_end  # It is loaded already.
            space = replace(space, encoder=encoder)
        vectors, explained = sample.embed(space)
        variants = [sample.embed(replace(space, vectors=own))[0][explained > 0] for own in others]
        with threadpool_limits(1):
            centres, themes, stability = group_documents(
                vectors[explained > 0], variants, wanted, self.fewest, seed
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
        space = self._with_rare_words(space, words)
        vectors, explained = sample.embed(space)
        with threadpool_limits(1):
            more, added = divide(vectors, subjects, self.fewest, self.random_state)
        centres = np.vstack([earlier.centres, more])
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
    def _lengths(self) -> np.ndarray:
        return np.diff(self.training.corpus.offsets)

    @cached
    def _sample(self) -> Sample:
        typical = np.minimum(self._lengths[self._lengths > 0], _ENOUGH_LENGTH).mean()
        size = min(int(_KNOWN_TOKENS / typical), _SAMPLE_DOCUMENTS)
        documents, _ = draw_documents(self._lengths, size, [])
        return Sample.read(self.training, documents, _SAMPLE_TOKENS)

    @cached
    def _terms(self) -> tuple[Terms, sparse.csr_array]:
        return find_terms(self._sample, self.lang, self.fewest)

    def _with_rare_words(self, space: DocumentSpace, words: np.ndarray) -> DocumentSpace:
        """`space` with these vectors, and with those that they lack from a wider sample."""
        documents, _ = draw_documents(self._lengths, _WIDER_DOCUMENTS, [])
        wider = gather(self.training.corpus, documents, _WIDER_TOKENS)
        words = place_words(words, EncodedCorpus(space.rows[wider.tokens, 0], wider.offsets))
        words[SILENT] = 0
        return replace(space, vectors=words.astype(np.float16))

    def _describe(
        self, vectors: np.ndarray, explained: np.ndarray, centres: np.ndarray, floor: float
    ) -> tuple[SubthemeContents, ThemeExamples | None]:
        """What the sample, with these results of `embed`, shows of each subtheme."""
        documents, copies, size = self._sample.documents, self.training.copies, len(centres)
        found, (terms, holds) = locate(vectors, explained, centres, floor), self._terms
        weights = copies[documents] * (copies[self._lengths > 0].sum() / copies[documents].sum())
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
        order = np.argsort(-merit * np.minimum(self._lengths[documents], _EXAMPLE_LENGTH))
        best = dict(zip(found[order][::-1].tolist(), documents[order][::-1].tolist(), strict=True))
        examples = [
            passage(self.training, best[subtheme], np.zeros(0, int)) if subtheme in best else ""
            for subtheme in range(size)
        ]
        return contents, ThemeExamples(examples)
