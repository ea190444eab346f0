"""Finds themes in a sample of the training text, whose size is bounded whatever the corpus's."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gensim_ext import EncodedCorpus, HCTModel
from gensim_ext.runtime.vectors import unit

from ..corpus import TrainingCorpus
from ..corpus.sampling import draw_documents, gather
from ..text.excerpts import passage
from . import learning, tree
from .contents import SubthemeContents
from .map import MAP_DOCUMENTS, MapSample
from .model import NO_THEME, ThemeModel, by_size, locate
from .space import ENCODED_CHARACTERS, DocumentSpace, SentenceEncoder, nearest
from .terms import find_terms, stem

_SAMPLE_DOCUMENTS = 12_000
_SAMPLE_TOKENS = 500_000
# Known tokens that show a long document's subject. Longer documents make for a smaller sample.
_ENOUGH_LENGTH = 80
_WIDER_DOCUMENTS = 100_000
_WIDER_TOKENS = 2_000_000
# At most this share of the sampled documents are too far from every theme,
_FAR_SHARE = 0.02
# and none that has this share of the median closeness, for a sample of these sizes. A small one
# fits its own centres far better than new text will.
_NEAR_ENOUGH = {0: 0.33, 5_000: 0.55}
# An update adds themes if this share of its documents, and this many, fit none.
_NEW_SHARE = 0.1
_NEW_DOCUMENTS = 10
_MAP_CHARACTERS = 120
# Known tokens. Among equally typical documents, one of this length makes the better example.
_EXAMPLE_LENGTH = 4


class _Sample(NamedTuple):
    """`drawn` holds non-empty documents, and `documents` the first with each bag of words.

    `rows` gives each drawn one's place in `documents`, whose words are `corpus`.
    """

    drawn: np.ndarray
    rows: np.ndarray
    documents: np.ndarray
    corpus: EncodedCorpus


@dataclass(frozen=True, eq=False, kw_only=True)
class ThemeFit:
    """One fit or update of the themes, on the text that `hct` has learned from."""

    training: TrainingCorpus
    hct: HCTModel
    lang: str = "xx"
    examples: bool = True
    random_state: int = 0
    workers: int | None = 1

    def fit(self, num_themes: int | str = "auto", front_end: Any = None) -> ThemeModel:
        """`front_end` is a sentence encoder to join."""
        wanted = None if num_themes == "auto" else int(num_themes)
        encoder = None
        if front_end is not None:
            found = unit(front_end.encode_texts(self._texts(self._sample.documents)))
            encoder = SentenceEncoder(front_end.config, front_end.identity, found.mean(axis=0))
            vars(encoder)["front_end"] = front_end  # It is loaded already.
        # One thread makes the sums repeatable, and OpenMP's threads would hang a later fork.
        with threadpool_limits(1):
            stems = np.array(stem(self.training.vocabulary.words, self.lang), object)
            words = learning.learn_words(
                self._sample.corpus,
                self._wider(),
                np.unique(stems, return_inverse=True)[1].astype(np.int32),
                self.random_state,
                self.workers,
            )
        space = DocumentSpace(_as_saved(words), encoder)
        vectors, explained = self._embed(space, self._sample.documents)
        centres, themes = self._group(vectors, wanted)
        if wanted and themes.max() + 1 < wanted:
            warnings.warn(
                f"num_themes is {wanted:,}, but the text has only {themes.max() + 1:,} "
                "groups of documents that can be told apart, so there are that many themes.",
                stacklevel=2,
            )
        closeness = nearest(vectors, centres)[1] * explained
        far, median = np.quantile(closeness[self._sample.rows], [_FAR_SHARE, 0.5])
        enough = np.interp(len(vectors), list(_NEAR_ENOUGH), list(_NEAR_ENOUGH.values()))
        floor = float(min(far, enough * median))
        contents, map_sample = self._describe(space, centres, floor)
        themes = by_size(themes, contents.documents)
        return ThemeModel(
            space=space,
            centres=centres,
            floor=floor,
            branches=themes,
            theme_of=np.append(themes, NO_THEME),
            names=[],
            contents=contents,
            map_sample=map_sample,
        ).named()

    def update(self, earlier: ThemeModel) -> ThemeModel:
        """Keep every id, name, centre and word vector. A new subject gets themes of its own."""
        size, old = len(self.training.vocabulary), earlier.space
        blind = replace(old, words=np.pad(old.words, ((0, size - len(old.words)), (0, 0))))
        far = self.subthemes(replace(earlier, space=blind), self._sample.documents) == NO_THEME
        words = learning.add_words(old.words, size, self._wider(), self.random_state)
        space = replace(old, words=_as_saved(words))
        centres, added = earlier.centres, np.zeros(0, np.int64)
        if far.sum() >= max(_NEW_DOCUMENTS, _NEW_SHARE * len(far)):
            vectors, _ = self._embed(space, self._sample.documents[far])
            more, added = self._group(vectors, None, beside=centres)
            centres = np.vstack([centres, more])
        contents, map_sample = self._describe(space, centres, earlier.floor)
        contents = earlier.contents.plus(contents)
        map_sample = earlier.map_sample.plus(map_sample, len(self._lengths) / contents.total)
        if not self.examples:
            contents = replace(contents, examples=[""] * len(centres))
            map_sample = replace(map_sample, texts=[""] * len(map_sample.texts))
        return replace(
            earlier,
            space=space,
            centres=centres,
            branches=np.concatenate([earlier.branches, earlier.branches.max() + 1 + added]),
            theme_of=np.insert(earlier.theme_of, -1, len(earlier.names) + added),
            contents=contents,
            map_sample=map_sample,
        ).named()

    def subthemes(self, model: ThemeModel, documents: np.ndarray) -> np.ndarray:
        """int32: the subtheme of each of these training documents, or -1."""
        return model.locate(*self._embed(model.space, documents))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.diff(self.training.corpus.offsets)

    @cached_property
    def _sample(self) -> _Sample:
        corpus, lengths = self.training.corpus, self._lengths
        typical = np.minimum(lengths, _ENOUGH_LENGTH).sum() / np.count_nonzero(lengths)
        size = min(int(_SAMPLE_TOKENS / typical), _SAMPLE_DOCUMENTS)
        drawn, _ = draw_documents(lengths, size, [])
        # Copies of one text would be each other's only neighbours, and would name its theme.
        bags = [np.sort(ids).tobytes() for ids in gather(corpus, drawn, _SAMPLE_TOKENS)]
        numbers: dict[bytes, int] = {}
        rows = np.array([numbers.setdefault(bag, len(numbers)) for bag in bags])
        documents = drawn[np.unique(rows, return_index=True)[1]]
        return _Sample(drawn, rows, documents, gather(corpus, documents, _SAMPLE_TOKENS))

    def _wider(self) -> EncodedCorpus:
        documents, _ = draw_documents(self._lengths, _WIDER_DOCUMENTS, [])
        return gather(self.training.corpus, documents, _WIDER_TOKENS)

    def _texts(self, documents: np.ndarray) -> list[str]:
        text = self.training.store.text
        return [text(n, ENCODED_CHARACTERS)[:ENCODED_CHARACTERS] for n in documents.tolist()]

    def _embed(self, space: DocumentSpace, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What annotation computes, unless the documents are too long to be read whole."""
        tokens = np.concatenate([np.diff(shard.offsets) for shard in self.training.store.shards])
        corpus, known = gather(self.training.corpus, documents, _WIDER_TOKENS), self._lengths
        read = np.diff(corpus.offsets) / np.maximum(known[documents], 1)
        return space.embed(corpus, lambda: self._texts(documents), tokens[documents] * read)

    def _group(
        self, vectors: np.ndarray, num_themes: int | None, beside: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        with threadpool_limits(1):
            return tree.group_documents(vectors, num_themes, self.random_state, beside)

    def _describe(
        self, space: DocumentSpace, centres: np.ndarray, floor: float
    ) -> tuple[SubthemeContents, MapSample]:
        (drawn, rows, documents, corpus), size = self._sample, len(centres)
        # Documents with one bag of words may differ in the rest, and so in their subtheme.
        everyone = locate(*self._embed(space, drawn), centres, floor)
        weights = np.full(len(drawn), np.count_nonzero(self._lengths) / len(drawn))
        vectors, explained = self._embed(space, documents)
        found = locate(vectors, explained, centres, floor)
        terms, holds = find_terms(self.training, documents, self.lang, rare_words=self.examples)
        theta = self.hct.analyze(corpus, workers=self.workers, per_token=False).document_topics
        examples = [""] * size
        if self.examples:
            lengths = self._lengths[documents]
            merit = nearest(vectors, centres)[1] * explained * np.minimum(lengths, _EXAMPLE_LENGTH)
            order = np.argsort(-merit, kind="stable")
            for subtheme, at in zip(*np.unique(found[order], return_index=True), strict=True):
                if subtheme != NO_THEME:
                    examples[subtheme] = self._opening(documents[order[at]])
        contents = SubthemeContents(
            len(self._lengths),
            tree.pool(everyone, weights, size),
            tree.pool(everyone, theta[rows] * weights[:, None], size).astype(np.float32),
            terms,
            tree.pool(found, holds, size),
            examples,
        )
        placed = np.flatnonzero(found != NO_THEME)
        shown = np.random.default_rng(0).permutation(placed)[:MAP_DOCUMENTS]
        texts = [
            self._opening(n, _MAP_CHARACTERS) if self.examples else "" for n in documents[shown]
        ]
        return contents, MapSample.of(vectors[shown], centres, texts)

    def _opening(self, document: int, *size: int) -> str:
        return passage(self.training, int(document), np.zeros(0, int), *size)


def _as_saved(words: np.ndarray) -> np.ndarray:
    return words.astype(np.float16).astype(np.float32)
