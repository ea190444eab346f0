"""Inference as a plain, slow composition of HCT's equations, and corpora with planted topics."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from gensim_ext.hct import equations


def neighbours(i, length, window, ordered):
    return [j for j in range(length) if j != i and (not ordered or abs(j - i) <= window)]


def analyze(tables, ids, ordered=True):
    """Return one document's sense vectors, μ, token topics, θ and Bag of Senses."""
    rule, alpha, n = tables.rule, tables.alpha, np.asarray(tables.counts, float)
    phi = [equations.word_probability(n, word, rule.eta) for word in range(len(n))]
    global_vectors = np.asarray(tables.global_vectors, float)
    words = [word for word in ids if word >= 0]
    prior = np.ones(len(alpha))
    for _ in range(rule.inference_steps):
        prior = alpha + sum(unit(prior * phi[word]) for word in words)
    first = [unit(prior * phi[word]) for word in words]
    reach = rule.window if ordered else len(words)
    rows, seen, theta, bag = [], 0, alpha.copy(), np.zeros(len(alpha))
    for word in ids:
        if word < 0:
            near = range(max(seen - reach, 0), min(seen + reach, len(words)))
            sense = unit(sum(global_vectors[words[j]] for j in near) if near else alpha)
            rows.append((sense, 1.0, unit(sum(first[j] for j in near) if near else alpha)))
            continue
        near, own = neighbours(seen, len(words), reach, True), global_vectors[word]
        sense, mu, posterior = own, 0.0, first[seen]
        if near:
            context = [words[j] for j in near]
            local = equations.local_vector(global_vectors[context])
            weights = equations.sense_weight(own, local)
            if rule.context == "paper":
                mu = posterior @ weights
                pi = equations.context_probability(n, context, rule.gamma)
                posterior = equations.topic_probability(prior, phi[word], pi, mu)
            else:
                pull = rule.strength * (1 if ordered else min(1, 2 * rule.window / len(near)))
                posterior = unit((prior + pull * sum(first[j] for j in near)) * phi[word])
            mu = posterior @ weights
            sense = equations.sense_vector(own, local, mu)
        rows.append((sense, mu, posterior))
        theta += posterior
        bag += tables.word_weights[word] / np.sqrt(words.count(word)) * sense
        seen += 1
    senses, mus, posteriors = (np.array([row[part] for row in rows]) for part in range(3))
    return senses, mus, posteriors, unit(theta), unit(bag if words else alpha)


def unit(values):
    return values / values.sum(axis=-1, keepdims=True)


def planted(documents=240, topics=4, words=12, length=30, seed=0):
    """Return documents of two passages, each from one topic; "bank" is in topics 0 and 1."""
    random = np.random.default_rng(seed)
    vocabularies = [
        [f"t{topic}w{i}" for i in range(words)] + ["bank"] * (topic < 2) for topic in range(topics)
    ]
    return [
        [
            str(word)
            for topic in random.integers(topics, size=2)
            for word in random.choice(vocabularies[topic], length // 2)
        ]
        for _ in range(documents)
    ]


def planted_match(model, topics=4):
    """Return the model's topic for each planted one, and the least mass that one has in it."""
    names = [model.id2word[i] for i in range(model.num_terms)]
    members = np.array(
        [[w.startswith(f"t{k}w") or (w == "bank" and k < 2) for w in names] for k in range(topics)]
    )
    mass = members @ model.get_topics().T
    rows, columns = linear_sum_assignment(-mass)
    return columns.tolist(), mass[rows, columns].min()
