"""The sizes and choices of an evaluation. Every result file records them."""

import inspect
from dataclasses import dataclass, field, fields
from typing import Any

from gensim_ext import HCTModel, HCTSkipGram, check_choice, check_int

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
    "jtw-random": "JTW, random start",
    "jtw-paper": 'JTW, recipe="paper"',
    "jtw-encoder": "JTW over the encoder",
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
    "keynmf": "KeyNMF",
}
_OPTIONS = ("hct", "jtw", "senses", "skipgram")
# The experiments vary these themselves.
_RESERVED = {"random_state", "context", "init", "num_topics", "corpus", "id2word", "hct"}
_RESERVED |= {"workers", "device", "checkpoint"}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """docs/evaluation.md describes each setting."""

    split: str = "test"
    seeds: int = 3
    models: tuple[str, ...] = tuple(MODELS)
    topics: tuple[int, ...] = (100, 200)
    coherence_topics: tuple[int, ...] = (10, 25, 50, 100, 200)
    pipeline_topics: int = 50
    windows: tuple[int, ...] = (1, 2, 5, 10, 20)
    scored_documents: int = 12_000
    folds: int = 10
    encoder: str = "distilbert/distilbert-base-uncased"
    encoder_precision: str = "float32"
    encoder_words: int = 150_000
    sentiment_sentences: int = 4_000
    sentiment_epochs: int = 6
    clustered_words: int = 100
    min_occurrences: int = 100
    hct: dict[str, Any] = field(default_factory=dict)
    jtw: dict[str, Any] = field(default_factory=dict)
    senses: dict[str, Any] = field(default_factory=dict)
    skipgram: dict[str, Any] = field(default_factory=dict)
    word_corpus: str = "wide"
    sentence_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        check_choice("split", self.split, ("test", "tune"))
        check_choice("word_corpus", self.word_corpus, ("wide", "mixed", "wikipedia"))
        check_choice("encoder_precision", self.encoder_precision, ("float32", "bfloat16"))
        for item in fields(self):
            name, value = item.name, getattr(self, item.name)
            if isinstance(item.default, int):
                check_int(name, value, 2 if name == "folds" else 1)
            elif isinstance(item.default, tuple):
                values = tuple(value) if isinstance(value, list | tuple) else (value,)
                for each in values or (None,):
                    if name == "models":
                        check_choice("A model", each, tuple(MODELS))
                    else:
                        check_int(f"A value of {name}", each, 1)
                object.__setattr__(self, name, tuple(dict.fromkeys(values)))
        for name in ("encoder", "sentence_encoder"):
            if not isinstance(value := getattr(self, name), str):
                raise ValueError(f"{name} is {value!r}. Set it to a model's name or folder.")
        # A misspelt name should not surface an hour into the run.
        for section, model in (("hct", HCTModel), ("skipgram", HCTSkipGram)):
            names = [name for name in inspect.signature(model).parameters if name not in _RESERVED]
            for name in getattr(self, section):
                check_choice(f"A setting of {section}", name, names)
        JTWSettings.of(**self.jtw)
        SenseInventory.check_options(**self.senses)

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Protocol":
        """Build from settings such as {"folds": 5, "hct.iterations": 400}."""
        plain = [item.name for item in fields(cls) if item.name not in _OPTIONS]
        values: dict[str, Any] = {}
        for key, value in settings.items():
            section, dot, name = key.partition(".")
            if dot and section in _OPTIONS:
                if name in _RESERVED:
                    raise ValueError(f"{key} is set, but the experiments choose it. Leave it out.")
                values.setdefault(section, {})[name] = value
            else:
                check_choice("A setting", key, [*plain, *(f"{part}.*" for part in _OPTIONS)])
                values[key] = value
        return cls(**values)
