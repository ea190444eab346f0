"""Hugging Face's encoders: BERT, RoBERTa, DistilBERT, sentence models and their kin."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc

from gensim_ext import check_choice, check_int
from gensim_ext.runtime.lazy import cached

from .pooling import Pooling, declared_pooling
from .pretrained import Network, PretrainedEncoder, checksum
from .transformer import Transformer, load_transformer

_LONGEST_WINDOW = 512
_MASKED_CONTEXT = 20  # Tokens read on each side of a hidden word: about a sentence.
_CHARACTERS_PER_TOKEN = 5
# Its pieces show a tokenizer's rules for letter case, accents and spaces.
_TOKENIZER_PROBE = "The café's 12 Naïve 字."

Words = tuple[list[str], list[bool]]  # A document's tokens, and whether a space follows each.


@dataclass(eq=False)
class HFEncoder(PretrainedEncoder):
    """Gives each token the mean of its word pieces' hidden states, rounded to float16.

    Args:
        name: a model on the Hugging Face Hub, or a folder.
        revision: a branch, tag or commit on the Hub.
        layer: which hidden state; 0 is the embeddings and -1 the last.
        max_pieces: the window for long documents. The default is the model's limit, at most 512.
        precision: "float32", or "bfloat16", which is faster where the hardware has it.
        pooling: for whole texts, "declared" follows a sentence model's own files, and "mean" not.
        spaces: "written", or "all" for one before every token.
    """

    name: str | Path
    _: KW_ONLY
    revision: str | None = None
    layer: int = -1
    max_pieces: int | None = None
    precision: str = "float32"
    pooling: str = "declared"
    spaces: str = "written"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, ("float32", "bfloat16"))
        check_choice("pooling", self.pooling, ("declared", "mean"))
        check_choice("spaces", self.spaces, ("written", "all"))

    def spaced(self) -> "HFEncoder":
        return replace(self, spaces="all")

    def __call__(self, docs: Sequence[Doc]) -> list[np.ndarray]:
        model, width, _ = self._network()

        def compute(chunk: list[Words]) -> Iterator[np.ndarray]:
            pieces = [model.reader.read(*words) for words in chunk]
            outputs = self._states([each.ids for each in pieces])
            for (_, starts, ends), states in zip(pieces, outputs, strict=True):
                sums = np.cumsum([np.zeros(width), *states[len(model.reader.prefix) :]], axis=0)
                yield (sums[ends] - sums[starts]) / (ends - starts).clip(1)[:, None]

        requests, kind = list(map(_words, docs)), ["tokens", self.precision]
        found = self._cached(kind, requests, lambda words: len(words[0]), compute, "<f2")
        return [rows.reshape(-1, width) for rows in found]

    def encode_texts(self, texts: Sequence[str], query: bool = False) -> np.ndarray:
        """float32 (texts, any): a vector for each document, or search `query`; 0 for a blank."""
        (model, width, _), pooling = self._network(), self._pooling
        reader, prompt = model.reader, pooling.query if query else pooling.document
        room = pooling.length and pooling.length - len(reader.prefix) - len(reader.suffix)
        prompted = len(reader.prefix) + len(reader.ids([prompt.strip()])[0]) if prompt else 0
        blank = 0 * pooling(np.zeros((1, width), np.float32), 0)

        def compute(chunk: list[str]) -> Iterator[np.ndarray]:
            read = [(prompt + text).lower() if pooling.lower else prompt + text for text in chunk]
            pieces = [ids[:room] for ids in reader.ids(read)]
            for text, states in zip(chunk, self._states(pieces, pooling.length), strict=True):
                yield pooling(states, prompted) if text.strip() and len(states) else blank

        kind = ["texts", self.precision, query, checksum([np.array(pickle.dumps(pooling))], None)]
        found = self._cached(kind, texts, lambda t: len(t) // _CHARACTERS_PER_TOKEN, compute, "<f2")
        return np.array(found, np.float32).reshape(len(texts), len(blank))

    def encode_masked(self, docs: Sequence[Doc], uses: Sequence[tuple[int, int]]) -> np.ndarray:
        """float32 (uses, width): the state at each (Doc number, token index), the token hidden.

        Each use takes a pass of its own over the tokens around it.
        """
        model, width, _ = self._network()
        if (mask := model.tokenizer.mask_token_id) is None:
            raise ValueError(f"{self.name} has no mask piece. Use a masked language model.")

        def compute(chunk: list[tuple[list[int], int]]) -> Iterator[np.ndarray]:
            for (_, place), states in zip(chunk, self._states([c[0] for c in chunk]), strict=True):
                yield states[len(model.reader.prefix) + place]

        requests = []
        for number, index in uses:
            first = max(0, index - _MASKED_CONTEXT)
            context = docs[number][first : index + _MASKED_CONTEXT + 1]
            ids, starts, ends = model.reader.read(*_words(context))
            start, end = int(starts[index - first]), ends[index - first]
            requests.append(([*ids[:start], mask, *ids[end:]], start))
        kind = ["masked", self.precision]
        found = self._cached(kind, requests, lambda use: len(use[0]), compute, "<f2")
        return np.array(found, np.float32).reshape(len(uses), width)

    def word_predictor(self, words: Sequence[str]) -> Any:
        from .masked import WordPredictor

        model = self._network().model
        if model.masked is None or self.layer not in (-1, model.body.config.num_hidden_layers):
            return None
        return WordPredictor(model, words)

    @cached
    def _pooling(self) -> Pooling:
        if self.pooling == "mean":
            return Pooling()
        return declared_pooling(str(self.name), self.revision, self._network().model.limit)

    def _states(self, documents: list[list[int]], window: int | None = None) -> list[np.ndarray]:
        model: Transformer = self._network().model
        return model.states(documents, self.layer, window or self._window(model))

    def _window(self, model: Transformer) -> int:
        window = min(model.limit, _LONGEST_WINDOW) if self.max_pieces is None else self.max_pieces
        return check_int("max_pieces", window, 4, model.limit)

    def _load(self, device: str) -> Network:
        import torch

        model = load_transformer(str(self.name), self.revision, self.spaces == "all")
        body, reader, layers = model.body, model.reader, model.body.config.num_hidden_layers
        layer = check_int(f"layer of {self.name}", self.layer, -layers - 1, layers) % (layers + 1)
        # The weights themselves identify it, since a folder can be retrained under the same name.
        weights = (each.numpy() for name, each in body.named_parameters() if "pooler" not in name)
        pieces = [model.tokenizer.get_vocab(), reader.ids([_TOKENIZER_PROBE]), reader.reads_spaces]
        identity = checksum(weights, [layer, self._window(model), pieces])
        (body if model.masked is None else model.masked).to(device, getattr(torch, self.precision))
        return Network(model, body.config.hidden_size, identity)


make_hf_encoder = HFEncoder


def _words(tokens: Any) -> Words:
    return [token.text for token in tokens], [bool(token.whitespace_) for token in tokens]
