"""A model's topics and themes, as the report names and places them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gensim_ext import HCTModel, check_int

from ..edits.topics import ShownTopic, shown_topics

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

_FEWEST_FOR_TSNE = 10
_MAP_PIXELS = (360, 250)  # About the size at which a map is drawn.
_SPREAD_TOPICS = 120  # More bubbles than this cannot be kept apart.


@dataclass(frozen=True, eq=False)
class Topics:
    """The topics that are shown, in order of number.

    Attributes:
        survivors: (K,), the number that each of the model's topics is shown as, or -1.
    """

    shown: list[ShownTopic]
    survivors: np.ndarray

    @classmethod
    def of(cls, pipe: "SenseTopics", words: int = 12) -> "Topics":
        view = pipe.topic_view
        return cls(shown_topics(pipe.hct, view, pipe.topic_names, words), view.survivors)

    @property
    def ids(self) -> list[int]:
        return [topic.id for topic in self.shown]

    @property
    def shares(self) -> np.ndarray:
        return np.array([topic.share for topic in self.shown])

    @property
    def titles(self) -> list[str]:
        return [f"{topic.id} · {topic.name}" for topic in self.shown]

    def place(self, number: int) -> int:
        """Where in `shown` a topic is, or the one that it was merged into."""
        survivor = self.survivors[check_int("topic", number, 0, len(self.survivors) - 1)]
        if survivor < 0:
            raise ValueError(f"Topic {number} is hidden. Undo that edit, or choose another topic.")
        return self.ids.index(survivor)

    def bubbles(self, hct: HCTModel) -> tuple[np.ndarray, np.ndarray]:
        """Each one's centre on a map and its diameter, in pixels. Overlaps are nudged apart."""
        sizes = np.maximum(np.sqrt(self.shares * min(24_000, 2_400 * len(self.shown))), 5)
        points = unit_square(map_positions(hct)[self.ids]) * _MAP_PIXELS
        wanted = (sizes[:, None] + sizes) / 2 + 3
        for _ in range(40 * (len(sizes) <= _SPREAD_TOPICS)):
            gaps = points[:, None] - points
            lengths = np.linalg.norm(gaps, axis=2).clip(1e-9)
            points += 0.3 * np.einsum("ij,ijk->ik", (wanted - lengths).clip(0) / lengths, gaps)
        return points, sizes


def theme_numbers(pipe: "SenseTopics", subthemes: np.ndarray) -> np.ndarray:
    """The theme that each document is shown in, or -1."""
    if not pipe.theme_view.numbers:
        return np.full(len(subthemes), -1)
    unedited = pipe.theme_model.theme_of[np.maximum(subthemes, -1)]
    return np.append(pipe.theme_view.survivors, -1)[unedited]


def unit_square(points: np.ndarray) -> np.ndarray:
    """(N, 2), stretched so that each coordinate runs from 0 to 1."""
    if not len(points):
        return points
    spans = np.ptp(points, axis=0)
    return np.where(spans > 0, (points - points.min(axis=0)) / spans.clip(1e-9), 0.5)


def map_positions(hct: HCTModel) -> np.ndarray:
    """(K, 2): t-SNE of the Hellinger distances between topics, or their PCA if there are few."""
    roots = np.sqrt(hct.get_topics())
    roots -= roots.mean(axis=0)
    variances, axes = np.linalg.eigh((roots @ roots.T).astype(np.float64))
    components = (axes * np.sqrt(variances.clip(0)))[:, ::-1]
    plane = np.pad(components, ((0, 0), (0, 1)))[:, :2]
    if len(roots) < _FEWEST_FOR_TSNE or not plane[:, 0].std():
        return plane
    from sklearn.manifold import TSNE

    tsne = TSNE(
        perplexity=min(len(roots) / 3, 30),
        init=plane / plane[:, 0].std() * 1e-4,
        method="exact" if len(roots) <= 200 else "barnes_hut",
        random_state=0,
    )
    return tsne.fit_transform(components)
