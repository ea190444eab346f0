"""The equations of Li and Suzuki's HCT in plain NumPy. Every back end is tested against these.

The paper is "Hybrid Context-Aware Word Sense Disambiguation in Topic Modeling based Document
Representation". `counts` is its (words, topics) matrix without the token that is being drawn,
`eta` is its β, and each result has one value for every topic.
"""

import numpy as np

from .rule import Rule


def word_probability(counts: np.ndarray, word: int, eta: float) -> np.ndarray:
    """Equation 4: φ_kw, the probability of `word` in each topic."""
    return (counts[word] + eta) / (counts + eta).sum(axis=0)


def context_probability(counts: np.ndarray, context: np.ndarray, gamma: float) -> np.ndarray:
    """Equation 5: π_kw', the mean probability of the `context` words in each topic."""
    return (counts[context] + gamma).mean(axis=0) / (counts + gamma).sum(axis=0)


def sense_weight(in_global: np.ndarray, in_local: np.ndarray) -> np.ndarray:
    """Equation 6: μ, the local vector's share of each topic's probability in the two vectors."""
    return in_local / (in_global + in_local)


def topic_probability(theta: np.ndarray, phi: np.ndarray, pi: np.ndarray, mu: float) -> np.ndarray:
    """Equation 7: the probability that a token has each topic."""
    return _normalized(theta * ((1 - mu) * phi + mu * pi))


def document_weight(in_document: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Equation 8: θ_dk up to a factor, from the topics of the document's other tokens."""
    return in_document + alpha


def global_vector(word_counts: np.ndarray, eta: float) -> np.ndarray:
    """Definition 3: a word's distribution over topics, from its row (or rows) of the counts."""
    return _normalized(word_counts + eta)


def local_vector(context_vectors: np.ndarray) -> np.ndarray:
    """Definition 4: the mean of the context words' global vectors. The paper prints a sum."""
    return context_vectors.mean(axis=0)


def sense_vector(own: np.ndarray, local: np.ndarray, mu: float) -> np.ndarray:
    """Definition 5: a weighted mean of the word's `own` global vector and its local vector."""
    return mu * local + (1 - mu) * own


def conditional(
    rule: Rule,
    alpha: np.ndarray,
    counts: np.ndarray,
    document: tuple[np.ndarray, np.ndarray],
    i: int,
    mu: float,
    ordered: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what a sampler draws token `i` from, and the μ that each topic would then give it.

    `document` is its words and their topics. `mu` is the token's stored μ. Here `counts` still
    holds the token.
    """
    words, topics = map(np.asarray, document)
    counts = counts.astype(float)
    counts[words[i], topics[i]] -= 1
    reach = rule.window if ordered else len(words)
    near = np.r_[max(i - reach, 0) : i, i + 1 : min(i + reach + 1, len(words))]
    theta = document_weight(np.bincount(np.delete(topics, i), minlength=len(alpha)), alpha)
    phi = word_probability(counts, words[i], rule.eta)
    if rule.context != "paper" or not len(near):
        # Our hybrid rule. A bag's window is a sample of the rest of its document.
        pull = rule.strength * min(1, 2 * rule.window / max(len(near), 1))
        theta = theta + pull * np.bincount(topics[near], minlength=len(alpha))
        return _normalized(theta * phi), np.zeros(len(alpha))
    pi = context_probability(counts, words[near], rule.gamma)
    # The count form of Equation 6 pools the context's counts, where Definition 4 averages vectors.
    pooled = global_vector(counts[words[near]].mean(axis=0), rule.gamma)
    weights = sense_weight(global_vector(counts[words[i]], rule.eta), pooled)
    return topic_probability(theta, phi, pi, mu), weights


def _normalized(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=-1, keepdims=True)
