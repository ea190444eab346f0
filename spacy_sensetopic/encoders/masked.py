"""A masked language model's own substitutes."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse
import torch

from .devices import torch_threads
from .transformer import Transformer

# So low that a softmax gives the word nothing, yet finite.
_NEVER = -1e4
_ROWS_AT_ONCE = 256  # Each has a logit for every piece of the model.


class WordPredictor:
    """Scores words for a token's place, from the last layer's state that it has already.

    `slots(states) @ output_vectors.T + output_bias` equals `scores(states)`.

    Attributes:
        known: bool (V,), the words that are a single piece. The model cannot predict the others.
    """

    def __init__(self, transformer: Transformer, words: Sequence[str]) -> None:
        special, pieces = set(transformer.tokenizer.all_special_ids), np.full(len(words), -1)
        for spell in (str.capitalize, str):  # A cased model may know a name only with its capital.
            for place, ids in enumerate(transformer.reader.ids([f" {spell(w)}" for w in words])):
                if len(ids) == 1 and ids[0] not in special:
                    pieces[place] = ids[0]
        self.known, self._pieces, self._model = pieces >= 0, pieces, transformer.masked
        self.output_vectors = scipy.sparse.identity(len(words), np.float32, "csr")
        self.output_bias = np.zeros(len(words), np.float32)
        with torch_threads(), torch.inference_mode():
            self._output = transformer.body(torch.tensor([[0, 0]], device=self._model.device))

    def scores(self, states: np.ndarray) -> np.ndarray:
        """float32 (N, V), the model's own logits, from its states (N, width)."""
        # Each architecture builds its head in its own way. A copy of the model whose body only
        # passes these states on is that head alone.
        head, body = copy.copy(self._model), copy.copy(self._model.base_model)
        head._modules = head._modules | {head.base_model_prefix: body}
        body.forward = lambda *_, inputs_embeds, **__: replace(
            self._output, last_hidden_state=inputs_embeds
        )
        scores = np.empty((len(states), len(self.known)), np.float32)
        with torch_threads(), torch.inference_mode():
            for start in range(0, len(states), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                given = torch.tensor(states[None, rows]).to(self._output.last_hidden_state)
                scores[rows] = head(inputs_embeds=given).logits[0].float().cpu()[:, self._pieces]
        scores[:, ~self.known] = _NEVER
        return scores

    slots = scores
