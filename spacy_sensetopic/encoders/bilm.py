"""ELMo's network (Peters et al. 2018, Section 3), on the weights as they are published.

A character CNN gives each word a vector, and two stacks of LSTMs read those in each direction.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import conv1d

# Characters are UTF-8 bytes, and these five.
_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
# TensorFlow adds this to the forget gate as it runs, so the saved bias lacks it.
_FORGET_BIAS = 1.0
# Words in one call of the CNN. At full size each takes 0.2 MB there.
_WORDS_AT_ONCE = 256


class BiLM:
    """The bidirectional language model. `weights` are the HDF5 file's arrays, by their paths."""

    def __init__(self, options: dict[str, Any], weights: dict[str, np.ndarray], device: str):
        self._cnn, self._lstm = options["char_cnn"], options["lstm"]
        self._weights = {name: torch.tensor(each, device=device) for name, each in weights.items()}
        self._device = device

    @torch.inference_mode()
    def __call__(self, documents: Sequence[Sequence[Sequence[str]]]) -> list[np.ndarray]:
        """float32 (1 + LSTM layers, words, width) for each document, a list of sentences.

        As in training, the LSTMs keep their state from one sentence to the next, and the backward
        ones reverse each sentence. Every document starts from zero.
        """
        rows: dict[tuple[int, ...], int] = {(_SENTENCE_START,): 0, (_SENTENCE_END,): 1}
        longest = self._cnn["max_characters_per_token"] - 2
        steps: list[int] = []  # The row of each step's word, for all documents end to end.
        mirrored: list[int] = []  # The step at the same distance from its sentence's other end.
        lengths = []
        for document in documents:
            for sentence in document:
                spellings = (tuple(word.encode(errors="ignore")[:longest]) for word in sentence)
                steps += [0, *(rows.setdefault(word, len(rows)) for word in spellings), 1]
                mirrored += range(len(steps) - 1, len(mirrored) - 1, -1)
            lengths.append(sum(len(sentence) + 2 for sentence in document))

        spelled = list(rows)
        blocks = range(0, len(spelled), _WORDS_AT_ONCE)
        words = torch.cat([self._embed(spelled[i : i + _WORDS_AT_ONCE]) for i in blocks])[steps]
        forward = self._read(words, lengths, 0)
        backward = self._read(words[mirrored], lengths, 1)[:, mirrored]
        layers = torch.cat([forward, backward], dim=2).cpu().numpy()
        cuts = np.cumsum(lengths)[:-1]
        parts = zip(np.split(layers, cuts, 1), np.split(np.array(steps) > 1, cuts), strict=True)
        return [part[:, is_word] for part, is_word in parts]

    def _embed(self, words: list[tuple[int, ...]]) -> torch.Tensor:
        """(words, projection): convolutions over characters, highway layers and a projection."""
        weights, size = self._weights, self._cnn["max_characters_per_token"]
        ids = [[_WORD_START, *word, _WORD_END, *[_PADDING] * size][:size] for word in words]
        characters = weights["char_embed"][torch.tensor(ids, device=self._device)].transpose(1, 2)
        features = []
        for number in range(len(self._cnn["filters"])):
            kernel = weights[f"CNN/W_cnn_{number}"][0].permute(2, 1, 0)
            features.append(conv1d(characters, kernel, weights[f"CNN/b_cnn_{number}"]).amax(2))
        activation = {"relu": torch.relu, "tanh": torch.tanh}[self._cnn["activation"]]
        x = activation(torch.cat(features, 1))
        for number in range(self._cnn["n_highway"]):
            layer = f"CNN_high_{number}"
            gate = torch.sigmoid(x @ weights[f"{layer}/W_carry"] + weights[f"{layer}/b_carry"])
            new = torch.relu(x @ weights[f"{layer}/W_transform"] + weights[f"{layer}/b_transform"])
            x = gate * new + (1 - gate) * x
        return x @ weights["CNN_proj/W_proj"] + weights["CNN_proj/b_proj"]

    def _read(self, words: torch.Tensor, lengths: list[int], direction: int) -> torch.Tensor:
        """(1 + LSTM layers, steps, projection): the words, then each layer's output."""
        layers = [words]
        for number in range(self._lstm["n_layers"]):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{number}/LSTMCell"
            output = self._run_lstm(cell, layers[-1], np.array(lengths))
            skips = number > 0 and self._lstm["use_skip_connections"]
            layers.append(output + layers[-1] if skips else output)
        return torch.stack(layers)

    def _run_lstm(self, name: str, inputs: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        """torch's own LSTM cannot clip its cell and its projection, as this one must."""
        matrix, bias, projection = (self._weights[f"{name}/{key}"] for key in ("W_0", "B", "W_P_0"))
        cell_clip = self._lstm.get("cell_clip") or np.inf
        output_clip = self._lstm.get("proj_clip") or np.inf
        # With the longest first, the documents that are still being read are the leading rows.
        order = np.argsort(-lengths, kind="stable")
        starts = torch.tensor((lengths.cumsum() - lengths)[order], device=self._device)
        cell, state = (inputs.new_zeros(len(lengths), size) for size in projection.shape)
        outputs = torch.empty_like(inputs)
        for step in range(lengths.max()):
            count = int(np.count_nonzero(lengths > step))
            places = starts[:count] + step
            gates = torch.addmm(bias, torch.cat([inputs[places], state[:count]], 1), matrix)
            write, new, keep, show = gates.chunk(4, 1)
            cell = (keep + _FORGET_BIAS).sigmoid() * cell[:count] + write.sigmoid() * new.tanh()
            cell = cell.clamp(-cell_clip, cell_clip)
            state = ((show.sigmoid() * cell.tanh()) @ projection).clamp(-output_clip, output_clip)
            outputs[places] = state
        return outputs
