"""`ThemeModel`: which theme a document has, and what each theme is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import numpy as np

from gensim_ext import Bundle, check_int
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record

from . import tree
from .contents import SubthemeContents
from .map import DocumentMap, draw_map
from .naming import choose_names, rank_words
from .space import DocumentSpace, nearest

NO_THEME = -1
_WORDS = 20
_EXAMPLES = 5
_MOST_TOPICS = 5
# A topic is listed if it has this share of the weight of the theme's first.
_TOPIC_SHARE = 0.25


@dataclass(frozen=True)
class Theme:
    """A group of documents on one subject.

    Attributes:
        id: the value of `doc._.theme`.
        name: the value of `doc._.theme_name`.
        words: the words that mark it, the best first.
        topics: the numbers of the topics that its documents mix, the heaviest first.
        share: of all the training documents, from 0 to 1.
        examples: passages from typical documents; none without the corpus's text.
        stability: from 0 to 1, how far other seeds find the same group; None if not measured.
    """

    id: int
    name: str
    words: list[str]
    topics: list[int]
    share: float
    examples: list[str]
    stability: float | None = None


@dataclass(frozen=True)
class ThemeGroup:
    """A node of the hierarchy: two themes or smaller groups, the larger first."""

    share: float
    parts: list["Theme | ThemeGroup"]


@dataclass(frozen=True)
class ThemeExamples(Record):
    """A passage of each subtheme's most typical document, or ""."""

    examples: Annotated[list[str], Length("S")]


@dataclass(frozen=True, eq=False, kw_only=True)
class ThemeModel(Record):
    """A document goes to the nearest of S subthemes, and a theme is a set of subthemes.

    Attributes:
        centres: of unit length.
        floor: a document that is less close than this to every centre has no theme.
        branches: each subtheme's theme as it was fitted. The tree passes through these.
        theme_of: each subtheme's theme in the present cut, and then -1.
        names: one for each theme.
        stability: of the first `branches`, as far as it was measured.
    """

    space: DocumentSpace
    centres: Annotated[np.ndarray, Array(np.float32, "S", None)]
    floor: float
    branches: Annotated[np.ndarray, Array(np.int64, "S", low=0)]
    theme_of: Annotated[np.ndarray, Array(np.int64, "S+1", low=NO_THEME)]
    names: list[str]
    stability: Annotated[np.ndarray, Array(np.float32, None, low=0)]
    contents: SubthemeContents
    private: ThemeExamples | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)} | {"private": None}

    def locate(self, vectors: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """int32 (documents,): the subtheme, or -1, for each result of `space.embed`."""
        return locate(vectors, explained, self.centres, self.floor)

    @cached
    def themes(self) -> list[Theme]:
        return [self.describe([theme]) for theme in range(len(self.names))]

    def describe(self, ids: Sequence[int]) -> Theme:
        """The union of these themes, under the id and name of the first."""
        contents, terms = self.contents, self.contents.terms
        inside = np.isin(self.theme_of[:-1], ids)
        words = rank_words(terms, inside @ contents.counts, contents.term_totals)
        weights = contents.topics[inside].sum(axis=0)
        topics = np.argsort(-weights, kind="stable")[:_MOST_TOPICS]
        # Large subthemes near the theme's centre show it best.
        members, sizes = np.flatnonzero(inside), contents.documents[inside]
        typical = self.centres[members] @ (sizes @ self.centres[members]) * sizes**0.25
        best = members[np.argsort(-typical, kind="stable")]
        examples = [self.private.examples[n] for n in best] if self.private else []
        branch = self.branches[members[0]]
        measured = branch < len(self.stability) and (inside == (self.branches == branch)).all()
        return Theme(
            int(ids[0]),
            self.names[ids[0]],
            [terms.keys[term] for term in words[:_WORDS]],
            topics[weights[topics] >= _TOPIC_SHARE * weights.max()].tolist(),
            float(sizes.sum() / contents.total),
            list(dict.fromkeys(filter(None, examples)))[:_EXAMPLES],
            float(self.stability[branch]) if measured else None,
        )

    @property
    def topic_shares(self) -> np.ndarray:
        """(themes, K): the mean θ of each theme's documents."""
        sums = self._by_theme(self.contents.topics)
        return sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-12)

    @property
    def linkage(self) -> np.ndarray:
        """The order in which coarser cuts merge the themes, as SciPy's linkage matrix."""
        first = np.unique(self.theme_of[:-1], return_index=True)[1]
        sums, sizes = map(self._by_theme, self._weighted_centres())
        return tree.ward(sums, sizes, self.branches[first])

    def hierarchy(self, shown: Sequence[Theme]) -> Theme | ThemeGroup:
        """The tree over these themes, which may be only some of the model's."""
        nodes: dict[int, Theme | ThemeGroup] = {theme.id: theme for theme in shown}
        for node, pair in enumerate(self.linkage[:, :2].astype(int).tolist(), len(self.names)):
            parts = sorted((nodes.pop(n) for n in pair if n in nodes), key=lambda one: -one.share)
            if parts:
                group = ThemeGroup(sum(part.share for part in parts), parts)
                nodes[node] = group if len(parts) > 1 else parts[0]
        (root,) = nodes.values()
        return root

    @cached
    def map(self) -> DocumentMap:
        return draw_map(self.centres, self.contents.documents)

    def cut(self, num_themes: int) -> "ThemeModel":
        """The same tree cut into this many themes, which are numbered and named afresh."""
        check_int("num_themes", num_themes, 1)
        if num_themes > len(self.centres):
            raise ValueError(
                f"num_themes is {num_themes:,}, but this model tells only {len(self.centres):,} "
                "groups of documents apart. Ask for fewer, or set num_themes and fit again."
            )
        if num_themes == len(self.names):
            return self
        linkage = tree.ward(*self._weighted_centres(), self.branches)
        themes = by_size(tree.cut(linkage, num_themes), self.contents.documents)
        return replace(self, theme_of=np.append(themes, NO_THEME), names=[]).named()

    def named(self) -> "ThemeModel":
        """With automatic names for the themes that have none yet."""
        contents = self.contents
        counts = self._by_theme(contents.counts)
        names = choose_names(contents.terms, counts, contents.term_totals, "theme", self.names)
        return replace(self, names=names)

    def _by_theme(self, rows: np.ndarray) -> np.ndarray:
        return tree.pool(self.theme_of[:-1], rows)

    def _weighted_centres(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.maximum(self.contents.documents, 1)
        return self.centres * sizes[:, None], sizes


def read_themes(bundle: Bundle, words: int, topics: int, device: str = "cpu") -> ThemeModel:
    """The saved themes of a model with this many words and topics."""
    model = ThemeModel.from_bundle(bundle, V=words, K=topics)
    themes, space = model.theme_of.tolist(), model.space
    if themes.pop() != NO_THEME or not themes or set(themes) != set(range(len(model.names))):
        raise bundle.damaged("its subthemes do not match its themes")
    if model.centres.shape[1] != space.width:
        raise bundle.damaged("its subthemes do not match its words")
    encoder = space.encoder and replace(space.encoder, device=device)
    return replace(model, space=replace(space, encoder=encoder))


def locate(
    vectors: np.ndarray, explained: np.ndarray, centres: np.ndarray, floor: float
) -> np.ndarray:
    """A document's closeness is its cosine with the centre, times the share that is `explained`."""
    found, cosines = nearest(vectors, centres)
    found[cosines * explained <= floor] = NO_THEME
    return found


def by_size(themes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Renumber the subthemes' `themes` so that 0 has the most documents."""
    return np.argsort(np.argsort(-tree.pool(themes, sizes), kind="stable"))[themes]
