"""Five-class sentiment on SST (JTW's Table 4), from frozen token vectors."""

from collections.abc import Callable
from functools import partial

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from .. import classifier
from ..datasets import load_sst
from ..protocol import MODELS
from ..results import Table
from ..workspace import Workspace

Embed = Callable[[list[list[str]]], list[np.ndarray]]


def sentiment(work: Workspace) -> list[Table]:
    """A BiLSTM with attention over JTW, over the encoder, and over JTW over the encoder."""
    protocol = work.protocol
    texts, labels = load_sst(work.data_dir, "train")
    chosen = np.sort(
        np.random.default_rng(0).permutation(len(texts))[: protocol.sentiment_sentences]
    )
    train = [texts[index] for index in chosen], [labels[index] for index in chosen]
    dev = load_sst(work.data_dir, "dev")
    scored = dev if protocol.split == "tune" else load_sst(work.data_dir, "test")
    table = Table(
        "Five-class sentiment on SST",
        f"Trained on {len(chosen):,} sentences and scored on {len(scored[0]):,}. The dev split "
        f"picks one of {protocol.sentiment_epochs} epochs. The seeds are the classifier's.",
    )

    def add(model: str, embed: Embed) -> None:
        def embedded(split: tuple[list[list[str]], list[int]]) -> classifier.Sentences:
            return classifier.Sentences(embed(split[0]), np.array(split[1]))

        parts = embedded(train), embedded(dev), embedded(scored)
        inputs = [array for part in parts for array in (*part.vectors, part.labels)]
        for seed in work.seeds(model, headline=True):
            key = [inputs, protocol.sentiment_epochs, seed]
            run = partial(classifier.train_and_score, *parts, protocol.sentiment_epochs, seed)
            table.add(MODELS[model], work.cache.value("sentiment", key, run))

    for model in ("jtw", "encoder", "jtw-encoder"):
        if not work.seeds(model):
            continue
        if model == "encoder":
            add(model, work.encoder.encode_words)
        else:
            # "not" and "but" are stop words, and they decide a sentence's sentiment.
            nlp = work.pipeline(train[0], 0, model == "jtw-encoder", stop_words=False)
            add(model, partial(_context_vectors, nlp))
    return [table]


def _context_vectors(nlp: Language, texts: list[list[str]]) -> list[np.ndarray]:
    return [doc._.context_vectors for doc in nlp.pipe(Doc(nlp.vocab, words) for words in texts)]
