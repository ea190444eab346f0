"""A masked language model that reads the corpus once, during a fit, to teach the senses."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .devices import resolve_device, torch_threads
from .pretrained import checksum
from .transformer import Transformer, load_transformer

if TYPE_CHECKING:
    from .masked import WordPredictor

ENGLISH = "distilbert/distilbert-base-uncased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


class Passage(NamedTuple):
    """Tokens, whether a space follows each, and the places of those whose states are wanted."""

    words: Sequence[str]
    spaces: Sequence[bool]
    wanted: np.ndarray


class Teacher:
    """Describes uses of words, and scores their substitutes. Make one with `load_teacher`.

    Attributes:
        name: on the Hugging Face Hub, or a folder's absolute path.
        identity: tells a checkpoint whether this is the model that it was made with.
    """

    def __init__(self, name: str, device: str) -> None:
        transformer = load_transformer(name)
        if transformer.masked is None:
            raise ValueError("it has no head that predicts masked words")
        body = transformer.body
        self.name, self.width = name, int(body.config.hidden_size)
        self._embeddings = body.get_input_embeddings().weight.numpy()
        if name == ENGLISH:
            # Its fifth layer tells senses apart as well as its last, and its head can read that
            # too. This is not so in general: multilingual BERT's head gives nonsense.
            del body.transformer.layer[-1]
        if device == "cpu":
            _quantize(body)
        transformer.masked.to(device)
        self._transformer: Transformer = transformer
        # What fails here would otherwise fail after all the training.
        states = self.read([Passage(["a", "word"], [True, False], np.array([1]))])
        self.identity = checksum([states], name)
        if not np.isfinite(self.word_predictor(["a"]).scores(states)).all():
            raise ValueError("its scores for words are not finite")

    def read(self, passages: Sequence[Passage], workers: int | None = None) -> np.ndarray:
        """Return float32 (wanted tokens, width): the mean state of each one's pieces."""
        transformer = self._transformer
        pieces = [transformer.reader.read(words, spaces) for words, spaces, _ in passages]
        with torch_threads(workers):
            outputs = transformer.states([each.ids for each in pieces], -1, transformer.limit)
        rows = []
        for passage, (_, starts, ends), states in zip(passages, pieces, outputs, strict=True):
            inner = states[len(transformer.reader.prefix) :]
            spans = zip(starts[passage.wanted], ends[passage.wanted], strict=True)
            rows += [inner[start:end].sum(axis=0) / max(end - start, 1) for start, end in spans]
        return np.array(rows, np.float32).reshape(-1, self.width)

    def embeddings(self, words: Sequence[str]) -> np.ndarray:
        """Return float32 (words, any): the mean input embedding of each word's pieces."""
        pieces = self._transformer.reader.ids([f" {word.replace('_', ' ')}" for word in words])
        rows = [self._embeddings[ids].sum(axis=0) / max(len(ids), 1) for ids in pieces]
        return np.array(rows, np.float32)

    def word_predictor(self, words: Sequence[str]) -> "WordPredictor":
        """Return the scorer of these words as substitutes, given what `read` gives."""
        from .masked import WordPredictor

        return WordPredictor(self._transformer, words)


def load_teacher(
    name: str | os.PathLike[str], lang: str, device: str = "auto", *, required: bool = True
) -> Teacher | None:
    """Load a model by its name or folder, or with "auto" the one for this language.

    One that cannot teach is a ValueError. Unless it is `required`, it is a warning and None.
    """
    name, device = os.fspath(name), resolve_device(device, "The teacher")
    if name == "auto":
        name = ENGLISH if lang == "en" else MULTILINGUAL
    elif name and (folder := Path(name).expanduser()).is_dir():
        name = str(folder.absolute())
    try:
        return Teacher(name, device)
    except Exception as error:  # Each architecture, and the Hub's client, has errors of its own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        problem = f"The teacher {name!r} cannot be used: {cause}."
        if required:
            raise ValueError(
                f"{problem} Give 'auto', or the name or folder of a masked language model, such "
                f"as {ENGLISH}. One that is given by name is downloaded on first use."
            ) from error
    warnings.warn(f"{problem} New senses are found without it.", stacklevel=2)
    return None


def _quantize(body: Any) -> None:
    """Let the linear layers compute in int8, which nearly doubles their speed on an x86 CPU."""
    import torch

    quantization = getattr(torch.ao, "quantization", None)
    if quantization is None or torch.backends.quantized.engine not in ("x86", "fbgemm", "onednn"):
        return  # On other processors int8 is slower than float32.
    # Layers of the embeddings are small, and some models read their weights directly.
    layers = {
        name: quantization.per_channel_dynamic_qconfig
        for name, module in body.named_modules()
        if isinstance(module, torch.nn.Linear) and "embedding" not in name
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(deprecated|quantiz)")
        quantization.quantize_dynamic(body, layers, inplace=True)
