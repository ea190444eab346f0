"""What the experiments share: the corpora, and each model fitted once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from gensim_ext import EncodedCorpus, HCTModel, HCTSkipGram, encode_corpus
from gensim_ext.runtime.lazy import cached

from ..corpus import TrainingCorpus, Vocabulary, tokenize
from ..corpus.duplicates import distinct_texts
from ..corpus.lemmas import add_lookup_lemmatizer
from ..encoders import front_end_config, resolve_front_end
from ..jtw import JTWModel
from . import baselines
from .cache import Cache
from .corpora import load_mixed, load_news, standard_tokens
from .datasets import load_tweets
from .protocol import MODELS, Protocol
from .sense_sets import load_wide, load_wikipedia

CONTEXTS = {"hct": "hybrid", "hct-none": "none", "hct-paper": "paper"}
HCT_S_VARIANTS: dict[str, dict[str, Any]] = {"hct-s": {}, "hct-s-unrefined": {"refinements": 0}}
# The models that need a package from an extra.
_PACKAGES = {"tomotopy": "tomotopy", "bertopic": "bertopic"}
_PACKAGES |= {model: "transformers" for model in MODELS if "encoder" in model or "teacher" in model}


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts as word ids. `encode` turns other texts into the same ids."""

    name: str
    texts: Sequence[str]
    labels: Sequence[str]
    encoded: EncodedCorpus
    words: list[str]
    encode: Callable[[Sequence[str]], EncodedCorpus]

    @cached
    def key(self) -> str:
        return joblib.hash([self.encoded.tokens, self.encoded.offsets, self.words])

    @cached
    def token2id(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}


@dataclass
class Workspace:
    """`labelled` is a user's (texts, labels), and `reference` the texts that coherence is on."""

    data_dir: Path
    cache: Cache
    protocol: Protocol = field(default_factory=Protocol)
    workers: int | None = None
    lang: str = "en"
    labelled: tuple[Sequence[str], Sequence[str]] | None = None
    reference: Sequence[str] | None = None
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Add a remark to the running experiment's result."""
        if text not in self.notes:
            self.notes.append(text)

    def seeds(self, model: str, headline: bool = False) -> range:
        """Return the seeds to run `model` with: several for a headline row, none to skip it."""
        if model not in self.protocol.models:
            return range(0)
        if model in _PACKAGES and find_spec(_PACKAGES[model]) is None:
            extra = "theme-peers" if model == "bertopic" else "evaluation"
            remedy = f"Install the package's `{extra}` extra."
            self.note(f"{MODELS[model]} is left out: {_PACKAGES[model]} is missing. {remedy}")
            return range(0)
        return range(self.protocol.seeds if headline else 1)

    @cached
    def news(self) -> Corpus:
        return self._standard("news", *load_news(self.data_dir))

    @cached
    def tweets(self) -> Corpus:
        return self._standard("tweets", *load_tweets(self.data_dir))

    @cached
    def mixed(self) -> list[str]:
        return load_mixed(self.data_dir)

    @cached
    def wide(self) -> Corpus:
        return self.tokenized("wide", load_wide(self.data_dir))

    @cached
    def wikipedia(self) -> Corpus:
        return self.tokenized("wikipedia", load_wikipedia(self.data_dir, None))

    def _standard(self, name: str, texts: list[str], labels: list[str]) -> Corpus:
        documents, dictionary = standard_tokens(texts)
        encoded, _ = encode_corpus(documents, dictionary)
        words = [dictionary[index] for index in range(len(dictionary))]

        def encode(others: Sequence[str]) -> EncodedCorpus:
            return encode_corpus(standard_tokens(others, dictionary)[0], dictionary)[0]

        return Corpus(name, texts, labels, encoded, words, encode)

    def tokenized(
        self, name: str, texts: Sequence[str], labels: Sequence[str] = (), lang: str = "en"
    ) -> Corpus:
        """Return texts under the component's own tokens and default vocabulary."""
        nlp = spacy.blank(lang)
        settings = nlp.create_pipe("sense_topics").settings.vocabulary(nlp)  # type: ignore[attr-defined]
        read = partial(tokenize, nlp=nlp, workers=self.workers)
        store = read(texts)
        vocabulary = Vocabulary.build(distinct_texts(store)[0], settings)  # As a fit numbers them.

        def encode(others: Sequence[str]) -> EncodedCorpus:
            return TrainingCorpus(read(others), vocabulary).corpus

        encoded = TrainingCorpus(store, vocabulary).corpus
        return Corpus(name, texts, labels, encoded, vocabulary.words, encode)

    def hct(self, corpus: Corpus, topics: int, seed: int = 0, **options: Any) -> HCTModel:
        options = {"window": 5, "context": "hybrid", **self.protocol.hct, **options}
        fit = partial(
            HCTModel, corpus.encoded, topics, corpus.words, **self._common(seed), **options
        )
        return self.cache.value("hct", [corpus.key, topics, seed, options], fit)

    def hct_s(self, corpus: Corpus, topics: int, seed: int = 0, **options: Any) -> HCTSkipGram:
        hct, options = self.hct(corpus, topics, seed), {**self.protocol.skipgram, **options}
        fit = partial(HCTSkipGram, corpus.encoded, hct=hct, **self._common(seed), **options)
        return self.cache.value("hct-s", [corpus.key, hct.word_topic_counts, options], fit)

    def jtw(self, corpus: Corpus, hct: HCTModel, seed: int) -> JTWModel:
        given = {"hct": hct, **self._common(seed), **self.protocol.jtw}
        fit = partial(JTWModel, corpus.encoded, hct.num_topics, corpus.words, **given)
        return self.cache.value("jtw", [corpus.key, hct.word_topic_counts, self.protocol.jtw], fit)

    def component(self, data: Corpus | list[Any], seed: int, **config: Any) -> Any:
        """Return the `sense_topics` component of `pipeline`."""
        return self.pipeline(data, seed, **config).get_pipe("sense_topics")

    def pipeline(
        self,
        data: Corpus | list[Any],
        seed: int,
        encoder: bool = False,
        lang: str = "en",
        **config: Any,
    ) -> Language:
        """Return a blank pipeline, fitted on a corpus, on texts or on token lists."""
        protocol, nlp = self.protocol, spacy.blank(lang)
        config |= {"num_topics": protocol.pipeline_topics, "random_state": seed, "device": "cpu"}
        for part in ("hct", "jtw", "senses"):
            config[part] = getattr(protocol, part) | config.get(part, {})
        texts: Any = data.texts if isinstance(data, Corpus) else data
        key = [texts, lang, config, encoder and self.encoder.identity, protocol.encoder_precision]
        block = self.encoder_config() if encoder else None
        config = {**config, "workers": self.workers, "encoder": block}
        if config.get("attr") == "LEMMA":
            add_lookup_lemmatizer(nlp)
        pipe: Any = nlp.add_pipe("sense_topics", config=config)

        def save(folder: Path) -> None:
            pipe.fit(one if isinstance(one, str) else Doc(nlp.vocab, one) for one in texts)
            pipe.to_disk(folder / "model")
            pipe.save_text(folder / "text")

        folder = self.cache.folder("pipeline", key, save)
        pipe.from_disk(folder / "model")
        pipe.load_text_if_there(folder / "text")
        return nlp

    def peer(self, model: str, corpus: Corpus, seed: int, size: int = 100) -> Any:
        """Return what the function of this name in `baselines` gives, for K or a vector size."""
        fit = getattr(baselines, model.replace("-", "_"))
        given = corpus.encoded, len(corpus.words), size, seed
        return self.cache.value(model, [corpus.key, size, seed], partial(fit, *given))

    @cached
    def encoder(self) -> Any:
        """The pretrained encoder. Its outputs are cached beside the models."""
        return resolve_front_end(self.encoder_config())

    def encoder_config(self, name: str | None = None) -> dict[str, Any]:
        """Return the config block of the protocol's encoder, or of the one that is named."""
        config = front_end_config(name or self.protocol.encoder)
        if "name" in config:  # ELMo has one precision.
            config["precision"] = self.protocol.encoder_precision
        return config | {"cache_dir": str(self.cache.root)}

    def _common(self, seed: int) -> dict[str, Any]:
        return {"random_state": seed, "workers": self.workers, "device": "cpu"}
