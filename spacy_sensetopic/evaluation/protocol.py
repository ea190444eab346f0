"""The sizes and choices of an evaluation. Every result file records them."""

import inspect
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Self

from gensim_ext import HCTModel, HCTSkipGram, check_choice
from gensim_ext.runtime.settings import CheckedSettings, one_of, several, whole

from ..jtw import JTWSettings
from ..senses import SenseInventory

MODELS = {
    "hct": "HCT",
    "hct-none": 'HCT, context="none"',
    "hct-paper": 'HCT, context="paper"',
    "hct-s": "HCT-S",
    "hct-s-unrefined": "HCT-S, refinements=0",
    "jtw": "JTW",
    "jtw-warm": "JTW, warm start alone",
    "jtw-bag": 'JTW, recipe="bag"',
    "jtw-paper": 'JTW, recipe="paper"',
    "jtw-encoder": "JTW over the encoder",
    "jtw-teacher": "JTW with the teacher",
    "gensim-lda": "Gensim LDA",
    "tomotopy": "tomotopy",
    "skip-gram": "Skip-gram",
    "lsa": "LSA",
    "tf-idf": "TF-IDF",
    "encoder": "Encoder alone",
    "themes": "Themes and index",
    "themes-encoder": "Themes and index, sentence encoder joined",
    "sentence-encoder": "Sentence encoder alone",
    "bertopic": "BERTopic",
}
_OPTIONS = ("hct", "jtw", "senses", "skipgram")
# The experiments vary these themselves.
_RESERVED = {"random_state", "context", "init", "num_topics", "corpus", "id2word", "hct"}
_RESERVED |= {"workers", "device", "checkpoint"}


@dataclass(frozen=True, kw_only=True)
class Protocol(CheckedSettings):
    """docs/evaluation.md describes each setting."""

    split: Annotated[str, one_of("test", "tune")] = "test"
    seeds: Annotated[int, whole(1)] = 3
    models: Annotated[tuple[str, ...], several(one_of(*MODELS))] = tuple(MODELS)
    topics: Annotated[tuple[int, ...], several(whole(1))] = (100, 200)
    coherence_topics: Annotated[tuple[int, ...], several(whole(1))] = (10, 25, 50, 100, 200)
    pipeline_topics: Annotated[int, whole(1)] = 50
    windows: Annotated[tuple[int, ...], several(whole(1))] = (1, 2, 5, 10, 20)
    scored_documents: Annotated[int, whole(1)] = 12_000
    folds: Annotated[int, whole(2)] = 10
    encoder: str = "distilbert/distilbert-base-uncased"
    encoder_precision: Annotated[str, one_of("float32", "bfloat16")] = "float32"
    teacher: str = "auto"
    sentiment_sentences: Annotated[int, whole(1)] = 4_000
    sentiment_epochs: Annotated[int, whole(1)] = 6
    clustered_words: Annotated[int, whole(1)] = 100
    min_occurrences: Annotated[int, whole(1)] = 100
    hct: dict[str, Any] = field(default_factory=dict)
    jtw: dict[str, Any] = field(default_factory=dict)
    senses: dict[str, Any] = field(default_factory=dict)
    skipgram: dict[str, Any] = field(default_factory=dict)
    word_corpus: Annotated[str, one_of("wide", "wikipedia")] = "wide"
    sentence_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        super().__post_init__()
        # A misspelt name should not surface an hour into the run.
        for section, model in (("hct", HCTModel), ("skipgram", HCTSkipGram)):
            names = [name for name in inspect.signature(model).parameters if name not in _RESERVED]
            for name in getattr(self, section):
                check_choice(f"A setting of {section}", name, names)
        JTWSettings.of(**self.jtw)
        SenseInventory.check_options(**self.senses)

    @classmethod
    def of(cls, dotted: dict[str, Any] | None = None, /, **settings: Any) -> Self:
        """Build from settings such as {"folds": 5, "hct.iterations": 400}."""
        plain = [item.name for item in fields(cls) if item.name not in _OPTIONS]
        values: dict[str, Any] = {}
        for key, value in ((dotted or {}) | settings).items():
            section, dot, name = key.partition(".")
            if dot and section in _OPTIONS:
                if name in _RESERVED:
                    raise ValueError(f"{key} is set, but the experiments choose it. Leave it out.")
                values.setdefault(section, {})[name] = value
            else:
                check_choice("A setting", key, [*plain, *(f"{part}.*" for part in _OPTIONS)])
                values[key] = value
        return cls(**values)
