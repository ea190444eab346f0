"""Five-class sentiment on SST (JTW's Table 4), from frozen token vectors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc

from .. import classifier
from ..datasets import load_sst
from ..protocol import MODELS
from ..results import Table
from ..workspace import Workspace


def sentiment(work: Workspace) -> list[Table]:
    """A BiLSTM with attention over JTW, over the encoder, and over JTW over the encoder."""
    protocol = work.protocol
    texts, labels = load_sst(work.data_dir, "train")
    order = np.random.default_rng(0).permutation(len(texts))
    chosen = np.sort(order[: protocol.sentiment_sentences])
    train = [texts[index] for index in chosen], [labels[index] for index in chosen]
    dev = load_sst(work.data_dir, "dev")
    scored = dev if protocol.split == "tune" else load_sst(work.data_dir, "test")
    table = Table(
        "Five-class sentiment on SST",
        f"Trained on {len(chosen):,} sentences and scored on {len(scored[0]):,}. The dev split "
        f"picks one of {protocol.sentiment_epochs} epochs. The seeds are the classifier's.",
    )
    for model in filter(work.seeds, ("jtw", "encoder", "jtw-encoder")):
        embed = _embedder(work, model, train[0])
        parts = [classifier.Sentences(embed(x), np.array(y)) for x, y in (train, dev, scored)]
        for seed in work.seeds(model, headline=True):
            given: tuple[Any, ...] = *parts, protocol.sentiment_epochs, seed
            run = partial(classifier.train_and_score, *given)
            table.add(MODELS[model], work.cache.value("sentiment", given, run))
    return [table]


def _embedder(work: Workspace, model: str, train: list[list[str]]) -> Callable[..., list[Any]]:
    """Return what gives a (tokens, width) array for each of some token lists."""
    if model == "encoder":
        return work.encoder.encode_words
    # "not" and "but" are stop words, and they decide a sentence's sentiment.
    nlp = work.pipeline(train, 0, model == "jtw-encoder", stop_words=False)
    return lambda texts: [d._.context_vectors for d in nlp.pipe(Doc(nlp.vocab, t) for t in texts)]
