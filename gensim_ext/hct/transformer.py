"""HCT as a scikit-learn transformer."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.utils import tokenize
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..runtime.checks import check_choice
from .model import HCTModel
from .settings import DEFAULT_ETA, DEFAULT_GAMMA, DEFAULT_ITERATIONS


class HCTTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns documents into (documents, topics) features.

    `X` holds strings, token lists or bags of words, or is a matrix of counts such as
    `CountVectorizer`'s, which has no word order. The fitted `HCTModel` is `model_`.

    Args:
        output: "senses" for the Bag of Senses, or "topics" for θ.
        tokenizer: splits a string; by default into lower-cased words of any length.

    The other arguments are `HCTModel`'s.
    """

    def __init__(
        self,
        num_topics: int = 100,
        *,
        output: str = "senses",
        tokenizer: Callable[[str], list[str]] | None = None,
        id2word: Any = None,
        window: int = 5,
        alpha: Any = None,
        eta: float = DEFAULT_ETA,
        gamma: float = DEFAULT_GAMMA,
        iterations: int = DEFAULT_ITERATIONS,
        context: str = "hybrid",
        random_state: int = 0,
        workers: int | None = None,
        device: str = "auto",
        seed_words: Any = None,
        tolerance: float | None = None,
    ) -> None:
        self.num_topics, self.output, self.tokenizer = num_topics, output, tokenizer
        self.id2word, self.window, self.context = id2word, window, context
        self.alpha, self.eta, self.gamma = alpha, eta, gamma
        self.iterations, self.random_state, self.tolerance = iterations, random_state, tolerance
        self.workers, self.device, self.seed_words = workers, device, seed_words

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on `X`. The labels `y` are not used."""
        options = self.get_params(deep=False)
        check_choice("output", options.pop("output"), ("senses", "topics"))
        del options["tokenizer"]
        if self.id2word is None and _is_matrix(X):
            options["id2word"] = [str(column) for column in range(X.shape[1])]
        self.model_ = HCTModel(self._documents(X), **options)
        self._n_features_out = self.model_.num_topics
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Train on `X` and return its features. A generator works."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return a row for each document; each sums to 1."""
        check_is_fitted(self)
        if self.output == "topics":
            return self.model_.document_topics(self._documents(X))
        return self.model_.document_vectors(self._documents(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the held-out log-likelihood a word. Higher is better."""
        check_is_fitted(self)
        return self.model_.log_perplexity(self._documents(X))

    def _documents(self, X: Any) -> Any:
        if _is_matrix(X):
            return Sparse2Corpus(sparse.csr_matrix(X), documents_columns=False)
        if isinstance(X, str) or hasattr(X, "columns"):
            raise TypeError(
                f"X is a {type(X).__name__}. Pass a list of documents, or one column of a table."
            )
        split = self.tokenizer or (lambda text: list(tokenize(text, lower=True)))
        return (split(item) if isinstance(item, str) else item for item in X)


def _is_matrix(X: Any) -> bool:
    return sparse.issparse(X) or (
        isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf"
    )
