"""A front end for Hugging Face encoders: BERT, RoBERTa, DistilBERT and their kin."""

import hashlib
import json
import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from gensim_ext import check_choice, check_float, check_int

from ..devices import resolve_device
from .cache import VectorCache, default_folder

_LONGEST_WINDOW = 512
# Pieces in one call of the model: few enough that Ctrl-C is heard on a CPU.
_CALL_PIECES = {"cpu": 1024, "cuda": 16384}
_CHUNK_TOKENS = 4096
_FLOAT16_LIMIT = 65504


class _Loaded(NamedTuple):
    tokenizer: Any
    model: Any
    device: str
    prefix: list[int]  # The special pieces before a window, and after it.
    suffix: list[int]
    room: int  # Ordinary pieces in a window.
    identity: str
    lock: Any


def cut_windows(length: int, room: int) -> Iterator[tuple[int, int, int]]:
    """Cover `length` pieces with windows of `room`: (start, first kept, end of kept).

    Windows overlap by a quarter, and each piece is kept from one in which it has context.
    """
    margin, kept = room // 8, 0
    while kept < length:
        start = max(0, min(kept - margin, length - room))
        end = length if start + room >= length else start + room - margin
        yield start, kept, end
        kept = end


class HFEncoder:
    """Gives each token the mean of its word pieces' hidden states.

    Vectors are rounded to float16, so that a cached answer equals a fresh one.

    Args:
        name: a model on the Hugging Face Hub, or a folder. Its own code is never run.
        revision: a branch, tag or commit on the Hub.
        layer: which hidden state; 0 is the embeddings and -1 the last.
        max_pieces: the window for long documents. The default is the model's limit, at most 512.
        precision: "float32", or "bfloat16", which is faster where the hardware has it.
        cache_dir: the default is $SENSETOPIC_CACHE, or else ~/.cache/spacy-sensetopic.
        cache_gb: the cache's size limit; 0 turns it off.
        device: "auto", "cpu" or "cuda".
    """

    needs_pipeline = False

    def __init__(
        self,
        name: str | os.PathLike[str],
        *,
        revision: str | None = None,
        layer: int = -1,
        max_pieces: int | None = None,
        precision: str = "float32",
        cache_dir: str | os.PathLike[str] | None = None,
        cache_gb: float = 4.0,
        device: str = "auto",
    ) -> None:
        self.name, self.revision = os.fspath(name), revision
        self.layer = check_int("layer", layer, -1000, 1000)
        self.max_pieces = None if max_pieces is None else check_int("max_pieces", max_pieces, 8)
        self.precision = check_choice("precision", precision, ("float32", "bfloat16"))
        self.device = check_choice("device", device, ("auto", "cpu", "cuda"))
        folder = default_folder() if cache_dir is None else Path(cache_dir)
        self._cache = VectorCache(folder, int(check_float("cache_gb", cache_gb, 0) * 1e9))
        self._loaded: _Loaded | None = None

    @property
    def config(self) -> dict[str, Any]:
        """The config block for the same vectors, without this machine's cache and device."""
        keys = ("name", "revision", "layer", "max_pieces", "precision")
        return {"@misc": "sensetopic.HFEncoder.v1", **{key: getattr(self, key) for key in keys}}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def __call__(self, docs: Sequence[Doc]) -> list[np.ndarray]:
        return self.encode_words([[token.text for token in doc] for doc in docs])

    def encode_words(self, documents: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Return float32 (words, width) for each list of words. Whitespace gets a zero row."""
        loaded = self._loaded = self._loaded or self._load()
        keys = [
            hashlib.sha256(json.dumps([loaded.identity, list(words)]).encode()).digest()
            for words in documents
        ]
        found = self._cache.get(keys)
        missing = {
            key: words for key, words in zip(keys, documents, strict=True) if key not in found
        }
        # Like lengths go together. Each chunk is cached at once, so an interruption loses little.
        queue = sorted(missing, key=lambda key: -len(missing[key]))
        while queue:
            chunk, size = [], 0
            while queue and size < _CHUNK_TOKENS:
                chunk.append(queue.pop())
                size += len(missing[chunk[-1]])
            outputs = self._compute(loaded, [missing[key] for key in chunk])
            computed = dict(zip(chunk, outputs, strict=True))
            self._cache.put(computed)
            found.update(computed)
        width = loaded.model.config.hidden_size
        return [found[key].reshape(-1, width).astype(np.float32) for key in keys]

    def _load(self) -> _Loaded:
        try:
            from transformers import AutoModel, AutoTokenizer
        except ImportError as error:
            raise ImportError(
                "The Hugging Face front end needs the transformers package. In a copy of "
                "spacy-sensetopic's source, run: pip install '.[transformers]'"
            ) from error
        import torch

        _limit_threads_in_child()
        device = resolve_device(self.device)
        options = {"revision": self.revision, "trust_remote_code": False}
        # Byte-pair tokenizers need add_prefix_space to read a list of words; others ignore it.
        tokenizer = AutoTokenizer.from_pretrained(self.name, add_prefix_space=True, **options)
        model = AutoModel.from_pretrained(self.name, use_safetensors=True, **options)
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        layers = model.config.num_hidden_layers
        check_int(f"layer of {self.name}", self.layer, -layers - 1, layers)
        if not tokenizer.is_fast:
            raise ValueError(f"{self.name} has no fast tokenizer, which aligning pieces needs.")

        probe = tokenizer(["a"], is_split_into_words=True)
        inner = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        prefix, suffix = probe["input_ids"][: inner[0]], probe["input_ids"][inner[-1] + 1 :]
        limit = min(
            tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512)
        )
        window = check_int("max_pieces", self.max_pieces or min(limit, _LONGEST_WINDOW), 4, limit)

        # The weights themselves key the cache: a folder can be retrained under the same name.
        digest = hashlib.sha256(f"{self.layer % (layers + 1)} {window} {self.precision}".encode())
        for tensor in model.float().parameters():
            values = tensor.detach().flatten()
            digest.update(values[:: max(1, len(values) // 1024)].numpy().tobytes())
        digest.update(json.dumps(sorted(tokenizer.get_vocab().items())).encode())
        model = model.eval().requires_grad_(False).to(device, getattr(torch, self.precision))
        room = window - len(prefix) - len(suffix)
        identity = digest.hexdigest()
        return _Loaded(tokenizer, model, device, prefix, suffix, room, identity, threading.Lock())

    def _compute(self, loaded: _Loaded, documents: list[Sequence[str]]) -> list[np.ndarray]:
        width = loaded.model.config.hidden_size
        totals = [np.zeros((len(words), width), np.float32) for words in documents]
        windows: dict[int, list[Any]] = {}
        for words, total in zip(documents, totals, strict=True):
            pieces, owners = _split(loaded, words)
            shares = (1 / np.bincount(owners)[owners]).astype(np.float32)[:, None]
            for start, first, end in cut_windows(len(pieces), loaded.room):
                ids = [*loaded.prefix, *pieces[start : start + loaded.room], *loaded.suffix]
                shift = len(loaded.prefix) - start
                kept = slice(first + shift, end + shift)
                entry = ids, kept, total, owners[first:end], shares[first:end]
                windows.setdefault(len(ids), []).append(entry)

        # Only windows of one length share a call: no padding is computed, or can touch a result.
        for length, entries in windows.items():
            step = max(1, _CALL_PIECES[loaded.device] // length)
            for start in range(0, len(entries), step):
                group = entries[start : start + step]
                states = self._states(loaded, [entry[0] for entry in group])
                for rows, (_, kept, total, owners, shares) in zip(states, group, strict=True):
                    np.add.at(total, owners, rows[kept] * shares)
        return [total.clip(-_FLOAT16_LIMIT, _FLOAT16_LIMIT).astype(np.float16) for total in totals]

    def _states(self, loaded: _Loaded, ids: list[list[int]]) -> np.ndarray:
        import torch

        _limit_threads_in_child()
        with torch.inference_mode():
            pieces = torch.tensor(ids, device=loaded.device)
            output = loaded.model(
                input_ids=pieces, attention_mask=torch.ones_like(pieces), output_hidden_states=True
            )
            states: np.ndarray = output.hidden_states[self.layer].float().cpu().numpy()
        return states


def _split(loaded: _Loaded, words: Sequence[str]) -> tuple[list[int], np.ndarray]:
    """Return a document's piece ids, and for each piece the index of its word."""
    places = [place for place, word in enumerate(words) if word.strip()]
    if not places:
        return [], np.zeros(0, np.intp)
    # The tokenizer refuses the lone surrogates of badly decoded text.
    clean = [words[place].encode(errors="replace").decode() for place in places]
    with loaded.lock:
        encoded = loaded.tokenizer(
            clean, is_split_into_words=True, add_special_tokens=False, verbose=False
        )
    return encoded["input_ids"], np.array([places[word] for word in encoded.word_ids()], np.intp)


def _limit_threads_in_child() -> None:
    """torch hangs in a forked worker if the parent has used its thread pool."""
    import torch

    if multiprocessing.parent_process() is not None:
        torch.set_num_threads(1)
