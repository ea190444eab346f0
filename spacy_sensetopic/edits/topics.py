"""The topics as a user's edits show them."""

from dataclasses import dataclass, field

import numpy as np

from gensim_ext import HCTTopics, check_int

from .overlay import Overlay


@dataclass(frozen=True)
class ShownTopic:
    """A topic, with any that were merged into it.

    Attributes:
        members: its columns in K-wide vectors, `id` first.
        share: of the training text's tokens.
        words: the likeliest first, each with its entry in `probabilities`.
    """

    id: int
    name: str
    members: list[int]
    share: float
    words: list[str]
    probabilities: list[float] = field(repr=False)


def shown_topics(
    hct: HCTTopics, overlay: Overlay, automatic_names: list[str], words: int
) -> list[ShownTopic]:
    """In the order of their numbers. A merged topic mixes its members' words by their sizes."""
    words = check_int("words", words, 1)
    sizes = hct.word_topic_counts.sum(axis=0, dtype=np.float64)
    distributions, names, shown = hct.get_topics(), overlay.named(automatic_names), []
    for number in overlay.ids:
        members = overlay.members(number)
        row = np.average(distributions[members], axis=0, weights=sizes[members] + 1e-9)
        top = np.argsort(-row, kind="stable")[:words].tolist()
        share = float(sizes[members].sum() / sizes.sum())
        top_words = [hct.words[word] for word in top]
        shown.append(
            ShownTopic(number, names[number], members, share, top_words, row[top].tolist())
        )
    return shown
