"""A masked language model's own substitutes."""

import copy
from typing import Any

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

# So low that a softmax gives the word nothing, yet finite.
_NEVER = -1e4
_ROWS_AT_ONCE = 4096


class WordPredictor:
    """Scores words for a token's place, from the vector that the encoder has already given it.

    A word w fits by `slots(vectors) @ output_vectors[w] + output_bias[w]`, the model's own logit.

    Attributes:
        known: bool (V,), the words that are a single piece. The model cannot predict the others.
        output_vectors, output_bias: float32 (V, H) and (V,).
    """

    def __init__(self, model: Any, pieces: np.ndarray) -> None:
        """`model` has a masked-word head, and `pieces` holds each word's id in it, or -1."""
        table = model.get_output_embeddings()
        self.known = pieces >= 0
        rows = torch.as_tensor(pieces.clip(0), device=table.weight.device)
        self.output_vectors = table.weight[rows].float().cpu().numpy() * self.known[:, None]
        bias = 0 if table.bias is None else table.bias[rows].float().cpu().numpy()
        self.output_bias = np.where(self.known, bias, _NEVER).astype(np.float32)
        # Each architecture builds its head in its own way. A copy of the model in which the body
        # and the output table do nothing is that head alone.
        stand_ins = {id(model.base_model): _PassThrough(), id(table): torch.nn.Identity()}
        self._head = copy.deepcopy(model, stand_ins)
        self._like = table.weight

    def slots(self, vectors: np.ndarray) -> np.ndarray:
        """float32 (N, H) from the encoder's (N, width)."""
        slots = np.empty((len(vectors), self.output_vectors.shape[1]), np.float32)
        with torch.inference_mode():
            for start in range(0, len(vectors), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                states = torch.tensor(vectors[None, rows]).to(self._like)
                slots[rows] = self._head(inputs_embeds=states).logits[0].float().cpu().numpy()
        return slots


class _PassThrough(torch.nn.Module):
    def forward(self, *_: Any, inputs_embeds: Any, **__: Any) -> Any:
        return BaseModelOutputWithPoolingAndCrossAttentions(last_hidden_state=inputs_embeds)
