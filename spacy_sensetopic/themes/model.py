"""`ThemeModel`: which theme a document has, and what each theme is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ext import Bundle, check_int

from . import tree
from .contents import SubthemeContents
from .map import DocumentMap, MapSample
from .naming import choose_names, rank_words
from .space import DocumentSpace, nearest
from .terms import read_strings

KIND = "themes"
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
        examples: passages from typical documents; none if examples are off.
    """

    id: int
    name: str
    words: list[str]
    topics: list[int]
    share: float
    examples: list[str]


@dataclass(frozen=True)
class ThemeGroup:
    """A node of the hierarchy: two themes or smaller groups, the larger first."""

    share: float
    parts: list["Theme | ThemeGroup"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ThemeModel:
    """A document goes to the nearest of S subthemes, and a theme is a set of subthemes.

    Attributes:
        centres: float32 (S, width), of unit length.
        floor: a document that is less close than this to every centre has no theme.
        branches: int64 (S,), the themes as they were fitted. The tree passes through them.
        theme_of: int64 (S + 1,), each subtheme's theme in the present cut, and then -1.
        names: one for each theme.
    """

    space: DocumentSpace
    centres: np.ndarray
    floor: float
    branches: np.ndarray
    theme_of: np.ndarray
    names: list[str]
    contents: SubthemeContents
    map_sample: MapSample

    def locate(self, vectors: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """int32 (documents,): the subtheme, or -1, for each result of `space.embed`."""
        return locate(vectors, explained, self.centres, self.floor)

    @cached_property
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
        examples = [contents.examples[n] for n in members[np.argsort(-typical, kind="stable")]]
        return Theme(
            int(ids[0]),
            self.names[ids[0]],
            [terms.keys[term] for term in words[:_WORDS]],
            topics[weights[topics] >= _TOPIC_SHARE * weights.max()].tolist(),
            float(sizes.sum() / contents.total),
            list(dict.fromkeys(filter(None, examples)))[:_EXAMPLES],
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

    @cached_property
    def map(self) -> DocumentMap:
        return self.map_sample.draw(self.centres)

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

    def to_bundle(self) -> Bundle:
        arrays = {name: getattr(self, name) for name in ("centres", "branches", "theme_of")}
        bundle = Bundle(KIND, {"floor": self.floor, "names": self.names}, arrays)
        for name in ("space", "contents", "map_sample"):
            bundle.add(name, getattr(self, name).to_bundle())
        return bundle

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, words: int, topics: int, device: str = "cpu"
    ) -> "ThemeModel":
        space = DocumentSpace.from_bundle(bundle.part("space", "document-space"), words, device)
        centres = bundle.array("centres", np.float32, (None, space.width))
        size, names = len(centres), read_strings(bundle, "names")
        theme_of = bundle.array("theme_of", np.int64, (size + 1,), NO_THEME, len(names) - 1)
        if not size or theme_of[-1] != NO_THEME or set(theme_of[:-1]) != set(range(len(names))):
            raise bundle.damaged("its subthemes do not match its themes")
        return cls(
            space=space,
            centres=centres,
            floor=bundle.value("floor", float),
            branches=bundle.array("branches", np.int64, (size,), 0),
            theme_of=theme_of,
            names=names,
            contents=SubthemeContents.from_bundle(
                bundle.part("contents", "subthemes"), size, topics
            ),
            map_sample=MapSample.from_bundle(bundle.part("map_sample", "map-sample"), size),
        )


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
