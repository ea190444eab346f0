"""Other libraries' models, most on the same word ids as ours. One thread makes each repeatable."""

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel, Word2Vec
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.vectors import unit

LDA_PASSES, TOMOTOPY_SWEEPS, SKIP_GRAM_EPOCHS = 10, 200, 5
_LONGEST_SENTENCE = 10_000  # Word2Vec ignores the rest of a longer one.


def count_matrix(corpus: EncodedCorpus, num_terms: int) -> csr_matrix:
    """Return the counts (documents, words) of a corpus with no unknown token."""
    parts = np.ones(len(corpus.tokens), np.float32), corpus.tokens, corpus.offsets
    counts = csr_matrix(parts, (len(corpus), num_terms), copy=True)
    counts.sum_duplicates()
    return counts


def tf_idf(corpus: EncodedCorpus, num_terms: int) -> csr_matrix:
    """Return scikit-learn's TF-IDF rows, with sublinear counts and length 1."""
    return TfidfTransformer(sublinear_tf=True).fit_transform(count_matrix(corpus, num_terms))


def lsa(corpus: EncodedCorpus, num_terms: int, size: int, seed: int) -> np.ndarray:
    """Return latent semantic analysis: the truncated SVD of the TF-IDF rows, at length 1."""
    svd = TruncatedSVD(min(size, num_terms), random_state=seed)
    return unit(svd.fit_transform(tf_idf(corpus, num_terms)))


def gensim_lda(
    corpus: EncodedCorpus, num_terms: int, num_topics: int, seed: int
) -> dict[str, np.ndarray]:
    """Return "topics" (K, words) and "theta" (documents, K) of Gensim's `LdaModel`."""
    counts = count_matrix(corpus, num_terms)
    # Online training suffers from a corpus that is sorted by label.
    shuffled = counts[np.random.default_rng(seed).permutation(len(corpus))]
    model = LdaModel(
        list(Sparse2Corpus(shuffled, documents_columns=False)),
        num_topics,
        {index: str(index) for index in range(num_terms)},
        passes=LDA_PASSES,
        eval_every=None,
        random_state=seed,
    )
    gamma, _ = model.inference(list(Sparse2Corpus(counts, documents_columns=False)))
    return {"topics": model.get_topics(), "theta": gamma / gamma.sum(axis=1, keepdims=True)}


def tomotopy(
    corpus: EncodedCorpus, num_terms: int, num_topics: int, seed: int
) -> dict[str, np.ndarray]:
    """Return "topics" and "theta" of tomotopy's `LDAModel`, with its default priors."""
    from tomotopy import LDAModel

    model = LDAModel(k=num_topics, seed=seed)
    filled = np.flatnonzero(np.diff(corpus.offsets))
    for document in filled.tolist():
        model.add_doc(list(map(str, corpus[document].tolist())))
    model.train(TOMOTOPY_SWEEPS, workers=1)
    topics = np.zeros((num_topics, num_terms), np.float32)
    used = list(map(int, model.used_vocabs))
    topics[:, used] = [model.get_topic_word_dist(topic) for topic in range(num_topics)]
    theta = np.full((len(corpus), num_topics), 1 / num_topics, np.float32)
    theta[filled] = [document.get_topic_dist() for document in model.docs]
    return {"topics": topics, "theta": theta}


def skip_gram(corpus: EncodedCorpus, num_terms: int, size: int, seed: int) -> np.ndarray:
    """Return the centred vectors (words, size) of Gensim's skip-gram, with its default settings."""
    names = np.array([str(index) for index in range(num_terms)], object)
    sentences = [
        names[corpus[document][start : start + _LONGEST_SENTENCE]].tolist()
        for document in np.random.default_rng(seed).permutation(len(corpus))
        for start in range(0, len(corpus[document]), _LONGEST_SENTENCE)
    ]
    options = {"sg": 1, "min_count": 1, "workers": 1, "epochs": SKIP_GRAM_EPOCHS}
    trained = Word2Vec(sentences, vector_size=size, seed=seed, **options).wv
    vectors = np.zeros((num_terms, size), np.float32)
    vectors[list(map(int, trained.index_to_key))] = trained.vectors - trained.vectors.mean(axis=0)
    return vectors


def bertopic(texts: list[str], vectors: np.ndarray, count: int | None) -> np.ndarray:
    """Each text's topic, or -1. With a `count`, k-means replaces HDBSCAN, as its manual advises."""
    from bertopic import BERTopic

    model = BERTopic(hdbscan_model=None if count is None else KMeans(count, random_state=0))
    return np.array(model.fit_transform(texts, vectors)[0])


def mean_vectors(corpus: EncodedCorpus, vectors: np.ndarray) -> np.ndarray:
    """Return each document's TF-IDF-weighted mean of word `vectors`, scaled to length 1."""
    return unit(tf_idf(corpus, len(vectors)) @ vectors)
