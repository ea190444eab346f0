"""A model's topics, as the report names and places them."""

from dataclasses import dataclass

import numpy as np

from gensim_ext import HCTModel

from ..summary.summary import top_word_ids

_WORDS, _LABEL_WORDS = 12, 3
_FEWEST_FOR_TSNE = 10


@dataclass(frozen=True, eq=False)
class Topics:
    """In the model's order.

    Attributes:
        words, probabilities: each topic's likeliest words, and their φ.
        shares: (K,), each topic's share of the training tokens.
    """

    words: list[list[str]]
    probabilities: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, hct: HCTModel) -> "Topics":
        top = top_word_ids(hct, _WORDS)
        sizes = hct.word_topic_counts.sum(axis=0, dtype=np.float64)
        words = [[hct.id2word[word] for word in row] for row in top.tolist()]
        return cls(words, np.take_along_axis(hct.get_topics(), top, axis=1), sizes / sizes.sum())

    def label(self, topic: int) -> str:
        return ", ".join(self.words[topic][:_LABEL_WORDS])

    def name(self, topic: int) -> str:
        return f"{topic} · {self.label(topic)}"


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
