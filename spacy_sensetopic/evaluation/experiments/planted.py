"""Pseudo-words and single-sense controls: does a word get the right number of senses?

Two kinds are planted in mixed, and the default pipeline is fitted on the result.

- Labelled: a CoarseWSD-20 sense becomes a word of its own in half of its sentences (a control).
  In the other half it shares a spelling with a sense of another word (a pseudo-word).
- Listed: common nouns, model-labelled as having one meaning. Some stay as they are, and the
  others are merged in pairs throughout the text.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..corpora import SenseExample, load_coarsewsd, load_news
from ..results import Table
from ..workspace import Workspace

CONTROLS = (
    *("algorithm", "atheism", "bicycle", "cancer", "cryptography", "firearms", "gospel"),
    *("guitar", "handgun", "inning", "keyboard", "modem", "motorcycle", "parliament", "pixel"),
    *("playoffs", "prayer", "satellite", "scripture", "spacecraft", "symptoms", "vitamin"),
)
PAIRS = (
    *(("hockey", "encryption"), ("bible", "printer"), ("baseball", "voltage")),
    *(("orbit", "helmet"), ("disease", "motherboard"), ("genocide", "font")),
    *(("lunar", "pistol"), ("resurrection", "compiler"), ("tires", "privacy")),
    *(("diet", "widget"), ("album", "infection"), ("constitution", "floppy")),
)


@dataclass
class Planted:
    """The text, and for each kind of planted word the true number of senses of each spelling."""

    texts: list[str] = field(default_factory=list)
    truth: dict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))


def plant(
    posts: list[str], labelled: list[SenseExample], others: list[SenseExample], least: int
) -> Planted:
    """Plant words whose every sense has at least `least` occurrences."""
    planted, random = Planted(), np.random.default_rng(0)
    members = defaultdict(list)
    for number, example in enumerate(labelled):
        members[example.word, example.label].append(number)
    senses = [sense for sense in sorted(members) if len(members[sense]) >= 2 * least]
    spellings = {}
    # Senses half the list apart belong to different words, unless one word has most of them.
    half = len(senses) // 2
    for first, second in zip(senses[:half], senses[half:], strict=False):
        if first[0] == second[0]:
            continue
        merged = f"{first[0]}{first[1]}{second[0]}{second[1]}"
        planted.truth["Pseudo-words, labelled"][merged] = 2
        for word, label in (first, second):
            planted.truth["Controls, labelled"][f"{word}{label}only"] = 1
            for turn, number in enumerate(random.permutation(members[word, label])):
                spellings[number] = merged if turn % 2 else f"{word}{label}only"
    sentences = [list(example.tokens) for example in labelled + others]
    for number, spelling in spellings.items():
        sentences[number][labelled[number].index] = spelling
    texts = posts + [" ".join(tokens) for tokens in sentences]

    listed = [*CONTROLS, *(word for pair in PAIRS for word in pair)]
    pattern = re.compile(rf"\b(?:{'|'.join(listed)})\b", re.IGNORECASE | re.ASCII)
    counts = Counter(word.lower() for text in texts for word in pattern.findall(text))
    pairs = [pair for pair in PAIRS if min(counts[word] for word in pair) >= least]
    renamed = {word: "".join(pair) for pair in pairs for word in pair}
    planted.truth["Pseudo-words, listed"] = dict.fromkeys(renamed.values(), 2)
    planted.truth["Controls, listed"] = {word: 1 for word in CONTROLS if counts[word] >= least}
    planted.texts = [pattern.sub(lambda m: renamed.get(m[0].lower(), m[0]), t) for t in texts]
    return planted


def pseudo_words(work: Workspace) -> list[Table]:
    """How often planted two-sense and one-sense words get the right number of senses."""
    train, test = (load_coarsewsd(work.data_dir, split) for split in ("train", "test"))
    labelled, others = (train, test) if work.protocol.split == "tune" else (train + test, [])
    planted = plant(load_news(work.data_dir)[0], labelled, others, work.protocol.min_occurrences)
    sizes = "; ".join(f"{kind.lower()}: {len(words)}" for kind, words in planted.truth.items())
    table = Table("The number of senses that planted words get", f"Words planted ({sizes}).")
    for seed in work.seeds("jtw"):
        nlp = work.pipeline(work.tokenized("planted", planted.texts), seed)
        pipe: Any = nlp.get_pipe("sense_topics")
        for kind, truth in planted.truth.items():
            found = {word: len(pipe.senses(word)) for word in truth}
            if not found:
                continue
            gaps = np.array([found[word] - truth[word] for word in truth])
            shares = {"Right": gaps == 0, "Too few": gaps < 0, "Too many": gaps > 0}
            table.add(kind, {column: share.mean() for column, share in shares.items()})
            if wrong := [f"{word} {found[word]}" for word in truth if found[word] != truth[word]]:
                work.note(f"{kind}, with a wrong number: {', '.join(wrong)}.")
    return [table]
