"""The JTW paper's sentiment classifier: one hop of attention over a BiLSTM, then a softmax."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from .metrics import label_scores

_HIDDEN, _BATCH, _DROPOUT, _RATE = 64, 32, 0.3, 0.002


class Sentences(NamedTuple):
    """One (tokens, width) array and one class for each sentence."""

    vectors: list[np.ndarray]
    labels: np.ndarray


class AttentiveBiLSTM(nn.Module):
    """Maps token vectors (sentences, tokens, width), once standardised, to class logits."""

    def __init__(self, tokens: np.ndarray, classes: int) -> None:
        super().__init__()
        self.mean = torch.tensor(tokens.mean(axis=0))
        self.scale = torch.tensor(1 / np.maximum(tokens.std(axis=0), 1e-6))
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = nn.LSTM(tokens.shape[1], _HIDDEN, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(2 * _HIDDEN, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, 1, bias=False)
        )
        self.output = nn.Linear(2 * _HIDDEN, classes)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(self.dropout((vectors - self.mean) * self.scale))
        pooled = (self.attention(states).softmax(dim=1) * states).sum(dim=1)
        logits: torch.Tensor = self.output(self.dropout(pooled))
        return logits


def train_and_score(
    train: Sentences, dev: Sentences, scored: Sentences, epochs: int, seed: int
) -> dict[str, float]:
    """Return the scores on `scored` after the epoch that is most accurate on `dev`."""
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = AttentiveBiLSTM(np.concatenate(train.vectors), int(train.labels.max()) + 1)
        optimizer = torch.optim.Adam(model.parameters(), _RATE)
        best, kept = -1.0, {}
        for _ in range(epochs):
            model.train()
            for rows, vectors in _batches(train, random):
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(vectors), torch.tensor(train.labels[rows]))
                loss.backward()
                optimizer.step()
            accuracy = float(np.mean(_predict(model, dev) == dev.labels))
            if accuracy > best:
                best, kept = accuracy, {k: v.clone() for k, v in model.state_dict().items()}
    model.load_state_dict(kept)
    predicted = _predict(model, scored)
    scores = label_scores(scored.labels, predicted)
    scores["Macro F1"] = scores.pop("F1")
    return scores | {"Micro F1": float(np.mean(predicted == scored.labels))}


def _batches(
    sentences: Sentences, random: np.random.Generator
) -> Iterator[tuple[list[int], torch.Tensor]]:
    """Yield sentences of one length together, so that there is no padding to mask."""
    by_length = defaultdict(list)
    for row in random.permutation(len(sentences.labels)).tolist():
        by_length[len(sentences.vectors[row])].append(row)
    groups = [r[i : i + _BATCH] for r in by_length.values() for i in range(0, len(r), _BATCH)]
    for index in random.permutation(len(groups)):
        rows = groups[index]
        yield rows, torch.from_numpy(np.stack([sentences.vectors[row] for row in rows]))


def _predict(model: AttentiveBiLSTM, sentences: Sentences) -> np.ndarray:
    predicted = np.empty_like(sentences.labels)
    model.eval()
    with torch.no_grad():
        for rows, vectors in _batches(sentences, np.random.default_rng(0)):
            predicted[rows] = model(vectors).argmax(dim=1).numpy()
    return predicted
