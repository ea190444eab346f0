"""How a sentence model turns its pieces' states into one vector, as its own files declare."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext.runtime.vectors import unit

# By sentence-transformers' names, in the order in which it joins them, with their flags' names.
_MODES: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "cls": ("cls_token", lambda rows: rows[0]),
    "max": ("max_tokens", lambda rows: rows.max(0)),
    "mean": ("mean_tokens", lambda rows: rows.mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda rows: rows.sum(0) / len(rows) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda x: np.average(x, 0, np.arange(len(x)) + 1)),
    "lasttoken": ("lasttoken", lambda rows: rows[-1]),
}
_ACTIVATIONS: dict[str, Any] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: x.clip(0),
}


@dataclass
class Pooling:
    """The default is the mean of all of a text's pieces, however many.

    Attributes:
        length: the most pieces that are read, the special ones included.
        query, document: the prompt that goes before each kind of text.
        layers: each dense layer's (activation, weights), or None for scaling to length 1.
    """

    modes: list[str] = field(default_factory=lambda: ["mean"])
    length: int | None = None
    lower: bool = False
    query: str = ""
    document: str = ""
    pools_prompt: bool = True
    layers: list[tuple[str, dict[str, np.ndarray]] | None] = field(default_factory=list)

    def __call__(self, states: np.ndarray, prompt_pieces: int) -> np.ndarray:
        """The vector of a text, whose first `prompt_pieces` states belong to its prompt."""
        rest = states if self.pools_prompt else states[min(prompt_pieces, len(states) - 1) :]
        vector = np.hstack([_MODES[m][1](states if m == "cls" else rest) for m in self.modes])
        for layer in self.layers:
            if layer is None:
                vector = unit(vector)
            else:
                summed = layer[1]["linear.weight"] @ vector + layer[1].get("linear.bias", 0)
                vector = _ACTIVATIONS[layer[0]](summed)
        return vector


def declared_pooling(name: str, revision: str | None, limit: int) -> Pooling:
    """Read the files that sentence-transformers saves beside a model of `limit` pieces."""
    from safetensors.numpy import load_file
    from transformers.utils import cached_file

    def find(*path: str) -> str | None:
        file = "/".join(filter(None, path))
        return cached_file(
            name, file, revision=revision, _raise_exceptions_for_missing_entries=False
        )

    def read(*path: str) -> Any:
        return json.loads(Path(file).read_bytes()) if (file := find(*path)) else {}

    pooling = Pooling()
    for module in read("modules.json"):
        kind, folder = module["type"].rpartition(".")[2], module["path"]
        config = read(folder, "config.json") if kind in ("Pooling", "Dense") else {}
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        if kind == "Transformer":
            config = read(folder, "sentence_bert_config.json")
            pooling.length = min(config.get("max_seq_length") or limit, limit)
            pooling.lower = config.get("do_lower_case", False)
            config = read("config_sentence_transformers.json")
            prompts = config.get("prompts") or {}
            usual = prompts.get(config.get("default_prompt_name")) or ""
            own = (prompts.get(key) for key in ("document", "passage", "corpus"))
            pooling.query, pooling.document = (
                prompts.get("query") or usual,
                next(filter(None, own), usual),
            )
        elif kind == "Pooling" and config:
            flagged = [m for m, (flag, _) in _MODES.items() if config.get(f"pooling_mode_{flag}")]
            pooling.modes = np.atleast_1d(config.get("pooling_mode") or flagged or "mean").tolist()
            pooling.pools_prompt = config.get("include_prompt", True)
        elif kind == "Normalize":
            pooling.layers.append(None)
        elif kind == "Dense" and activation in _ACTIVATIONS and find(folder, "model.safetensors"):
            pooling.layers.append((activation, load_file(str(find(folder, "model.safetensors")))))
        else:
            raise ValueError(
                f"{name} declares a {kind} module in {folder!r} that cannot be run: it is of an "
                "unknown kind, or lacks its config or safetensors file. Choose another model."
            )
    return pooling
