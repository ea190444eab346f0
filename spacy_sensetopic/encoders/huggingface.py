"""A front end for Hugging Face encoders: BERT, RoBERTa, DistilBERT and their kin."""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from spacy.tokens import Doc

from gensim_ext import check_choice, check_int

from .pieces import PieceReader, cut_windows
from .pretrained import PretrainedEncoder, checksum, import_extra

if TYPE_CHECKING:
    from .masked import WordPredictor

_LONGEST_WINDOW = 512
# Pieces in one call of the model. On a CPU they are few enough that Ctrl-C is heard.
_CPU_CALL_PIECES = 1024
_GPU_CALL_PIECES = 16384
# Tokens read on each side of a hidden word: about a sentence.
_MASKED_CONTEXT = 20
_CHARACTERS_PER_TOKEN = 5
# Its pieces show a tokenizer's rules for letter case, accents and spaces.
_TOKENIZER_PROBE = "The café's 12 Naïve 字."

Words = tuple[list[str], list[bool]]  # A document's tokens, and whether a space follows each.


@dataclass
class _Transformer:
    body: Any
    masked_model: Any  # The body with its masked-word head, or None.
    tokenizer: Any
    reader: PieceReader
    room: int  # Ordinary pieces in a window.
    width: int
    identity: str


class HFEncoder(PretrainedEncoder[_Transformer]):
    """Gives each token the mean of its word pieces' hidden states, rounded to float16.

    Args:
        name: a model on the Hugging Face Hub, or a folder. Its own code is never run.
        revision: a branch, tag or commit on the Hub.
        layer: which hidden state; 0 is the embeddings and -1 the last.
        max_pieces: the window for long documents. The default is the model's limit, at most 512.
        precision: "float32", or "bfloat16", which is faster where the hardware has it.
        cache_dir, cache_gb, device: as for `PretrainedEncoder`.
    """

    _split_words = False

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
        super().__init__(cache_dir, cache_gb, device)
        self.name, self.revision = os.fspath(name), revision
        self.layer = check_int("layer", layer, -1000, 1000)
        self.max_pieces = None if max_pieces is None else check_int("max_pieces", max_pieces, 8)
        self.precision = check_choice("precision", precision, ("float32", "bfloat16"))

    @property
    def config(self) -> dict[str, Any]:
        """The config block for the same vectors, without this machine's cache and device."""
        keys = ("name", "revision", "layer", "max_pieces", "precision")
        return {"@misc": "sensetopic.HFEncoder.v1", **{key: getattr(self, key) for key in keys}}

    def for_format_1(self) -> Self:
        """This encoder as format 1 models were fitted over it: with a space before every token."""
        earlier = copy.copy(self)
        earlier._split_words = True
        return earlier

    def __call__(self, docs: Sequence[Doc]) -> list[np.ndarray]:
        return self._encode_tokens([_words(doc) for doc in docs])

    def encode_words(self, documents: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """float32 (words, width) for each list of words, read with spaces between them."""
        return self._encode_tokens([(list(words), [True] * len(words)) for words in documents])

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """float32 (texts, width): the mean of all pieces, as sentence-transformers pools them."""
        network = self._network()

        def compute(chunk: list[str]) -> Iterator[np.ndarray]:
            for states in self._read_windows(network.reader.ids(chunk), keep_special=True):
                yield states.sum(axis=0) / max(len(states), 1)

        def size(text: str) -> int:
            return len(text) // _CHARACTERS_PER_TOKEN + 1

        return self._one_row_each("texts", texts, size, compute)

    def encode_masked(self, docs: Sequence[Doc], uses: Sequence[tuple[int, int]]) -> np.ndarray:
        """float32 (uses, width): the state at each (Doc number, token index), the token hidden.

        Each use takes a pass of its own over the tokens around it.
        """
        network = self._network()
        mask = network.tokenizer.mask_token_id
        if mask is None:
            raise ValueError(f"{self.name} has no mask piece. Use a masked language model.")

        def compute(chunk: list[tuple[Words, int]]) -> Iterator[np.ndarray]:
            inputs, places = [], []
            for words, index in chunk:
                ids, starts, ends = network.reader.read(*words)
                inputs.append([*ids[: starts[index]], mask, *ids[ends[index] :]])
                places.append(starts[index])
            for states, place in zip(self._read_windows(inputs), places, strict=True):
                yield states[place]

        requests = []
        for number, index in uses:
            first = max(0, index - _MASKED_CONTEXT)
            context = docs[number][first : index + _MASKED_CONTEXT + 1]
            requests.append((_words(context), int(index - first)))
        return self._one_row_each("masked", requests, lambda use: len(use[0][0]), compute)

    def word_predictor(self, words: Sequence[str]) -> "WordPredictor | None":
        """The model's own scores for `words`; None without a masked-word head over this layer."""
        network = self._network()
        last = (-1, network.body.config.num_hidden_layers)
        if network.masked_model is None or self.layer not in last:
            return None
        from .masked import WordPredictor

        # A cased model may know a name only with its capital.
        special, pieces = set(network.tokenizer.all_special_ids), np.full(len(words), -1)
        for spell in (str.capitalize, str):
            for place, ids in enumerate(network.reader.ids([f" {spell(word)}" for word in words])):
                if len(ids) == 1 and ids[0] not in special:
                    pieces[place] = ids[0]
        return WordPredictor(network.masked_model, pieces)

    def _encode_tokens(self, documents: list[Words]) -> list[np.ndarray]:
        network = self._network()

        def compute(chunk: list[Words]) -> Iterator[np.ndarray]:
            pieces = [network.reader.read(*words) for words in chunk]
            outputs = self._read_windows([each.ids for each in pieces])
            for (_, starts, ends), states in zip(pieces, outputs, strict=True):
                rows, counts = np.zeros((len(starts), network.width), np.float32), ends - starts
                for step in range(counts.max(initial=0)):
                    some = np.flatnonzero(counts > step)
                    shares = (1 / counts[some, None]).astype(np.float32)
                    rows[some] += states[starts[some] + step] * shares
                yield rows

        kind = f"tokens {self.precision}"
        return self._cached(kind, documents, lambda words: len(words[0]), compute, "<f2")

    def _one_row_each(self, kind: str, requests: Any, size: Any, compute: Any) -> np.ndarray:
        rows = self._cached(f"{kind} {self.precision}", requests, size, compute, "<f2")
        return np.array(rows, np.float32).reshape(len(requests), self._network().width)

    def _read_windows(
        self, documents: list[list[int]], keep_special: bool = False
    ) -> list[np.ndarray]:
        """The hidden state of each piece, and if asked of the special ones at either end."""
        network = self._network()
        prefix, suffix = network.reader.prefix, network.reader.suffix
        # Only windows of one length share a call: no padding is computed, or can touch a result.
        by_length: dict[int, list[tuple[list[int], slice, np.ndarray]]] = {}
        outputs = []
        for ids in documents:
            size = len(prefix) + len(ids) + len(suffix)
            output = np.zeros((size, network.width), np.float32)
            outputs.append(output if keep_special else output[len(prefix) : size - len(suffix)])
            for start, first, end in cut_windows(len(ids), network.room):
                window = [*prefix, *ids[start : start + network.room], *suffix]
                low = first + len(prefix) if first else 0
                high = end + len(prefix) if end < len(ids) else size
                entry = window, slice(low - start, high - start), output[low:high]
                by_length.setdefault(len(window), []).append(entry)

        budget = _CPU_CALL_PIECES if network.body.device.type == "cpu" else _GPU_CALL_PIECES
        for length, entries in by_length.items():
            step = max(1, budget // length)
            for start in range(0, len(entries), step):
                windows, kept, targets = zip(*entries[start : start + step], strict=True)
                states = self._states(network.body, windows)
                for rows, part, target in zip(states, kept, targets, strict=True):
                    target[:] = rows[part]
        return outputs

    def _states(self, body: Any, windows: Sequence[list[int]]) -> np.ndarray:
        import torch

        with torch.inference_mode():
            pieces = torch.tensor(windows, device=body.device)
            output = body(
                input_ids=pieces, attention_mask=torch.ones_like(pieces), output_hidden_states=True
            )
            states: np.ndarray = output.hidden_states[self.layer].float().cpu().numpy()
        return states

    def _load(self, device: str) -> _Transformer:
        import torch

        transformers = import_extra("transformers", "transformers")
        options: dict[str, Any] = {"revision": self.revision, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(self.name, **options)
        # Byte-pair tokenizers need add_prefix_space to read a list of words; others ignore it.
        spacing = {"add_prefix_space": True} if self._split_words else {}
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, **spacing, **options)
        if not tokenizer.is_fast:
            raise ValueError(f"{self.name} has no fast tokenizer, which aligning pieces needs.")
        masked = any(
            name.endswith(("ForMaskedLM", "ForPreTraining")) for name in config.architectures or ()
        )
        masked = masked and type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        auto = transformers.AutoModelForMaskedLM if masked else transformers.AutoModel
        model, report = auto.from_pretrained(
            self.name, use_safetensors=True, output_loading_info=True, **options
        )
        model = model.float().eval().requires_grad_(False)
        body = model.base_model if masked else model
        body = body.get_encoder() if config.is_encoder_decoder else body
        layers = body.config.num_hidden_layers
        check_int(f"layer of {self.name}", self.layer, -layers - 1, layers)
        limit = min(tokenizer.model_max_length, _positions(body))
        window = check_int("max_pieces", self.max_pieces or min(limit, _LONGEST_WINDOW), 4, limit)
        reader = PieceReader(tokenizer, self._split_words)

        # The weights themselves identify it, since a folder can be retrained under the same name.
        # The pooler is not used, and is drawn at random for a checkpoint that has none.
        weights = (
            tensor.numpy() for name, tensor in body.named_parameters() if "pooler" not in name
        )
        pieces = [tokenizer.get_vocab(), reader.ids([_TOKENIZER_PROBE]), reader.reads_spaces]
        identity = checksum(weights, [self.layer % (layers + 1), window, pieces])
        model.to(device, getattr(torch, self.precision))
        has_head = masked and not report["missing_keys"] and not config.is_encoder_decoder
        room = window - len(reader.prefix) - len(reader.suffix)
        width = body.config.hidden_size
        return _Transformer(
            body, model if has_head else None, tokenizer, reader, room, width, identity
        )


def _words(tokens: Any) -> Words:
    return [token.text for token in tokens], [bool(token.whitespace_) for token in tokens]


def _positions(body: Any) -> int:
    """The most pieces that the model can read. RoBERTa's positions start after its padding id."""
    table = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    unused = 0 if padding is None else padding + 1
    return int(getattr(body.config, "max_position_embeddings", _LONGEST_WINDOW) - unused)
