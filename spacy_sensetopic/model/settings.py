"""A model's settings, which are also the component's. Every `spacy.blank()` imports this."""

from __future__ import annotations

import re
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Annotated, Any

from gensim_ext.runtime.checks import MAX_WORKERS
from gensim_ext.runtime.devices import check_device
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.settings import CheckedSettings, number, one_of, whole

from .attributes import fields_for

if TYPE_CHECKING:
    from spacy.language import Language

    from ..corpus import Vocabulary, VocabularySettings

FACTORY = "sense_topics"

# What the component itself gives each model, so that the two cannot disagree.
_SHARED = {
    "corpus",
    "id2word",
    "num_topics",
    "hct",
    "jtw",
    "inputs",
    "fillers",
    "example",
    "text",
    "checkpoint",
}
# Ward's method takes cubic time in twice this many clusters.
_MAX_THEMES = 1_000


def _check_num_themes(name: str, value: Any) -> int | str:
    try:
        return value if value == "auto" else whole(1, _MAX_THEMES)(name, value)
    except ValueError as error:
        raise ValueError(f'{str(error).rstrip(".")}, or to "auto".') from None


@dataclass(frozen=True, kw_only=True)
class ModelSettings(CheckedSettings):
    """docs/spacy.md describes each."""

    owner = FACTORY

    num_topics: Annotated[int, whole(1)] = 50
    vector_size: Annotated[int, whole(1)] = 100
    window: Annotated[int, whole(1)] = 5
    attr: Annotated[str, one_of("LOWER", "LEMMA")] = "LOWER"
    prefix: str = ""
    device: Annotated[str, check_device] = "auto"
    random_state: Annotated[int, whole(0, 2**63 - 1)] = 0
    workers: Annotated[int | None, whole(1, MAX_WORKERS)] = None
    stop_words: bool | list[str] = True
    extra_stop_words: list[str] = field(default_factory=list)
    min_count: Annotated[int | None, whole(1)] = None
    max_doc_share: Annotated[float, number(0, 1, exclusive=True)] = 1.0
    max_vocab: Annotated[int, whole(2)] = 30_000
    examples: bool = True
    phrases: bool | dict[str, Any] = False
    encoder: Any = None
    hct: dict[str, Any] = field(default_factory=dict)
    jtw: dict[str, Any] = field(default_factory=dict)
    senses: dict[str, Any] = field(default_factory=dict)
    attributes: list[str] | None = None
    spacy_vectors: bool = False
    distinct: bool = False
    num_themes: Annotated[int | str, _check_num_themes] = "auto"
    sentence_encoder: str | None = None
    namer: Any = None
    teacher: str | None = None

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {
            one.name: one.default if one.default_factory is MISSING else one.default_factory()
            for one in fields(cls)
        }

    def as_dict(self) -> dict[str, Any]:
        names = ModelSettings.defaults()
        return {name: value for name, value in vars(self).items() if name in names}

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.phrases, dict):
            self.vocabulary(None)
        if not self.fields:
            raise ValueError("attributes is empty. List some, or set it to null for all of them.")
        if not re.fullmatch(r"(?!\d)\w*", self.prefix):
            raise ValueError(
                f"prefix is {self.prefix!r}, but it starts the attributes' names. Use letters, "
                'digits and underscores, as in "news_".'
            )
        if self.encoder is not None and not callable(self.encoder):
            raise ValueError(
                f"encoder is {self.encoder!r}. Set it to a registered front end, such as "
                '{"@misc": "sensetopic.HFEncoder.v1", "name": "distilbert-base-uncased"}.'
            )
        if self.namer is not None and not callable(self.namer):
            raise ValueError(
                f"namer is {self.namer!r}. Set it to a registered function, such as "
                '{"@misc": "my_namer.v1"}.'
            )
        for section in ("hct", "jtw", "senses"):
            if shared := sorted(_SHARED.intersection(getattr(self, section))):
                raise ValueError(
                    f"{section}.{shared[0]} is set, but the component gives it to both models, "
                    f"which share one vocabulary and one topic numbering. Remove it from {section}."
                )

    @cached
    def fields(self) -> frozenset[str]:
        """What annotation computes and stores on a Doc."""
        return fields_for(self.attributes) | fields_for(["similarity"] * self.spacy_vectors)

    def vocabulary(
        self, nlp: Language | None, base: Vocabulary | None = None
    ) -> VocabularySettings:
        """How to choose the words, or those to add to `base`."""
        from ..corpus import VocabularySettings
        from ..corpus.stop_words import default_stop_words

        stop_words = set(self.extra_stop_words)
        if isinstance(self.stop_words, list):
            stop_words.update(self.stop_words)
        elif self.stop_words and nlp is not None:
            stop_words.update(default_stop_words(nlp, base))
        phrases = {} if self.phrases is True else self.phrases
        return VocabularySettings(
            stop_words=stop_words,
            min_count=self.min_count,
            max_doc_share=self.max_doc_share,
            max_vocab=self.max_vocab,
            phrases=None if phrases is False else phrases,
            lang=getattr(nlp, "lang", None) or "xx",
        )

    def hct_options(self, device: str) -> dict[str, Any]:
        """Keyword arguments of `HCTModel`. Any that it takes pass through, Ray's among them."""
        return {**self._common(), "window": self.window, "device": device, **self.hct}

    def jtw_options(self, device: str) -> dict[str, Any]:
        sizes = {"window": self.window, "vector_size": self.vector_size}
        return {**self._common(), **sizes, "device": device, **self.jtw}

    def sense_options(self) -> dict[str, Any]:
        return {**self._common(), **self.senses}

    def _common(self) -> dict[str, Any]:
        return {"random_state": self.random_state, "workers": self.workers}
