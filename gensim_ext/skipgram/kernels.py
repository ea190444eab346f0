"""HCT-S's arithmetic: skip-gram with negative sampling, whose input has a sense part."""

import numpy as np

from ..runtime.compiled import kernel
from ..runtime.primitives import prefetch, uniform

CONTEXTS = 3
_TOPIC_DRAWS = 4
_CACHE_LINE = 16  # float32 values
_LOGIT_LIMIT = 15.0


@kernel(fastmath=True, _nrt=False)
def _add(target: np.ndarray, scale: np.float32, source: np.ndarray) -> None:
    for column in range(len(target)):
        target[column] += scale * source[column]


@kernel(_nrt=False)
def draw_topics(sense: np.ndarray, random: float, topics: np.ndarray) -> None:
    """Fill `topics` with evenly spaced quantiles of a sense vector, shifted by `random` in [0, 1).

    The mean of their one-hot vectors has the sense vector as its expectation, at a cost that hardly
    grows with K.
    """
    topic, reached = 0, sense[0]
    for slot in range(len(topics)):
        while reached <= (slot + random) / len(topics) and topic < len(sense) - 1:
            topic += 1
            reached += sense[topic]
        topics[slot] = topic


@kernel(fastmath=True, _nrt=False)
def predict(
    hidden: np.ndarray, output: np.ndarray, label: float, rate: np.float32, error: np.ndarray
) -> float:
    """Take a gradient step on log σ(±hidden · output); return the probability of `label`, 1 or 0.

    `output` moves at once. The step that `hidden` should take is added to `error`.
    """
    logit = np.float32(0)
    for column in range(len(hidden)):
        logit += hidden[column] * output[column]
    miss = label - 1 / (1 + np.exp(-min(max(float(logit), -_LOGIT_LIMIT), _LOGIT_LIMIT)))
    step = np.float32(miss * rate)
    for column in range(len(hidden)):
        error[column] += step * output[column]
        output[column] += step * hidden[column]
    return 1 - abs(miss)


@kernel(_nrt=False)
def _fetch(table: np.ndarray, row: int) -> None:
    for column in range(0, table.shape[1], _CACHE_LINE):
        prefetch(table, row * table.shape[1] + column)


@kernel(fastmath=True)
def train_batch(
    tokens: np.ndarray,
    offsets: np.ndarray,
    senses: np.ndarray,
    keep: np.ndarray,
    noise: np.ndarray,
    word_inputs: np.ndarray,
    topic_inputs: np.ndarray,
    outputs: np.ndarray,
    window: int,
    negative: int,
    rate: np.float32,
    topic_rate: np.float32,
    key: np.uint64,
) -> tuple[float, int]:
    """Train on known tokens with sense vectors (tokens, topics). Return the loss and its terms.

    A token survives subsampling with the probability `keep[word]`. Each survivor is trained on
    `CONTEXTS` survivors drawn from its window, and on `negative` words from the table `noise`.
    """
    hidden, error = np.empty_like(outputs[0]), np.empty_like(outputs[0])
    kept, targets = np.empty(len(tokens), np.int64), np.empty(CONTEXTS + negative, np.int64)
    topics, share = np.empty(_TOPIC_DRAWS, np.int64), np.float32(1 / _TOPIC_DRAWS)
    loss, terms, draws = 0.0, 0, len(tokens)
    for document in range(len(offsets) - 1):
        count = 0
        for position in range(offsets[document], offsets[document + 1]):
            if uniform(key, position) < keep[tokens[position]]:
                kept[count] = position
                count += 1
        for index in range(count if count > 1 else 0):
            word, sense = tokens[kept[index]], senses[kept[index]]
            low, high = max(index - window, 0), min(index + window, count - 1)
            for slot in range(len(targets)):
                draws += 1
                if slot < CONTEXTS:
                    other = low + int(uniform(key, draws) * (high - low))
                    targets[slot] = tokens[kept[other + (other >= index)]]
                else:
                    targets[slot] = noise[int(uniform(key, draws) * len(noise))]
                _fetch(outputs, targets[slot])
            hidden[:], error[:] = 0, 0
            _add(hidden, np.float32(1), word_inputs[word])
            draws += 1
            draw_topics(sense, uniform(key, draws), topics)
            for topic in topics:
                _add(hidden, share, topic_inputs[topic])
            for slot, target in enumerate(targets):
                label = 1.0 if slot < CONTEXTS else 0.0
                probability = predict(hidden, outputs[target], label, rate, error)
                if index % 8 == 0:  # A sample is enough for the curve, and saves logarithms.
                    loss -= np.log(probability)
                    terms += 1
            _add(word_inputs[word], np.float32(1), error)
            for topic in topics:
                _add(topic_inputs[topic], topic_rate * share, error)
    return loss, terms
