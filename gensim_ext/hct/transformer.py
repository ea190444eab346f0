"""HCT as a scikit-learn transformer."""

from collections.abc import Callable, Iterator
from numbers import Number
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..corpus.dictionary import words_of
from ..corpus.lower_case import LowerCaseRules
from ..corpus.words import WordRules
from ..runtime.checks import check_choice
from .model import HCTModel
from .settings import DEFAULT_ETA, DEFAULT_GAMMA, DEFAULT_ITERATIONS

_OUTPUTS = ("senses", "topics")


class HCTTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns documents into (documents, topics) features.

    `X` holds strings, token lists or bags of words, or is a matrix of counts such as
    `CountVectorizer`'s, which has no word order.

    Args:
        output: "senses" for the Bag of Senses, or "topics" for θ.
        tokenizer: splits a string. By default its words are those that the spaCy component
            finds, with the stop words kept.
        lang: the language of those word rules.
        n_components: scikit-learn's name for `num_topics`, which it replaces if set.

    The other arguments are `HCTModel`'s.

    Attributes:
        model_: the fitted `HCTModel`.
        components_: (topics, words) weights. Divide a row by its sum for the topic's words.
        vocabulary_: each word's column in `components_`.
    """

    # For pickles that lack them.
    lang, n_components, _columns_unnamed = "en", None, False
    _rules: WordRules = LowerCaseRules()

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
        random_state: Any = 0,
        workers: int | None = None,
        device: str = "auto",
        seed_words: Any = None,
        tolerance: float | None = None,
        lang: str = "en",
        n_components: Any = None,
    ) -> None:
        self.num_topics, self.output, self.tokenizer = num_topics, output, tokenizer
        self.id2word, self.window, self.context = id2word, window, context
        self.alpha, self.eta, self.gamma = alpha, eta, gamma
        self.iterations, self.random_state, self.tolerance = iterations, random_state, tolerance
        self.workers, self.device, self.seed_words = workers, device, seed_words
        self.lang, self.n_components = lang, n_components

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # scikit-learn's one tag for whole numbers.
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def components_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.state.get_lambda()

    @property
    def vocabulary_(self) -> dict[str, int]:
        check_is_fitted(self)
        return dict(self.model_.id2word.token2id)

    @property
    def n_iter_(self) -> int:
        """The sweeps of the latest training."""
        check_is_fitted(self)
        return self.model_.trace[-1][0]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on `X`. The labels `y` are not used."""
        options = self.get_params(deep=False)
        check_choice("output", options.pop("output"), _OUTPUTS)
        rules, size = WordRules(options.pop("lang")), options.pop("n_components")
        del options["tokenizer"]
        if size is not None:
            options["num_topics"] = size
        counted = _is_matrix(X, self.id2word)
        if counted:
            X = self._counts(X, reset=True)
            if self.id2word is None:
                options["id2word"] = getattr(self, "feature_names_in_", range(X.shape[1]))
        self.model_ = HCTModel(X if counted else self._split(X, rules, self.id2word), **options)
        self._rules, self._n_features_out = rules, self.model_.num_topics
        self._columns_unnamed = isinstance(options["id2word"], range)
        if not counted:
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Train on more documents, keeping the topics' numbers. New words join the vocabulary."""
        if not hasattr(self, "model_"):
            return self.fit(X)
        self.model_.update(self._documents(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Train on `X` and return its features. A generator works."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return a row for each document; each sums to 1."""
        documents = self._documents(X)
        if check_choice("output", self.output, _OUTPUTS) == "topics":
            return self.model_.document_topics(documents)
        return self.model_.document_vectors(documents)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the held-out log-likelihood a word. Higher is better."""
        documents = self._documents(X)
        return self.model_.log_perplexity(documents)

    def perplexity(self, X: Any) -> float:
        """Return `exp(-score(X))`. Lower is better."""
        return float(np.exp(-self.score(X)))

    def _documents(self, X: Any) -> Any:
        """`X` as the fitted model takes it."""
        check_is_fitted(self)
        if _is_matrix(X, None if hasattr(self, "n_features_in_") else self.model_.id2word):
            return self._counts(X, reset=False)
        return self._split(X, self._rules, self.model_.id2word, self._columns_unnamed)

    def _counts(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, reset=reset, accept_sparse="csr")
        check_non_negative(X, "HCTTransformer")
        return sparse.csr_array(X)

    def _split(self, X: Any, rules: WordRules, id2word: Any, need_names: bool = False) -> Any:
        if isinstance(X, str | bytes | dict) or hasattr(X, "columns") or not np.iterable(X):
            raise TypeError(
                f"X is a {type(X).__name__}. Pass a list of documents, or one column of a table."
            )
        if isinstance(X, np.ndarray) and X.shape[1:] == (1,):
            X = X[:, 0]  # A column of texts, not documents of one token each.
        split = self.tokenizer or _splitter(rules, id2word)

        def read(item: Any) -> Any:
            if need_names and isinstance(item, str):
                raise ValueError(
                    "X holds texts, but the model was fitted on a matrix whose words it does not "
                    "know. Pass X through the same vectorizer, or fit with its id2word."
                )
            return split(item) if isinstance(item, str) else item

        return map(read, X)


def _splitter(rules: WordRules, id2word: Any) -> Callable[[str], list[str]]:
    """Finds a text's words, each spelled as `id2word` has it, or else as it was first met."""
    known = [] if id2word is None else words_of(id2word)
    spellings = {rules.fold(word): word for word in known if not word.isascii()}
    spellings.update((word, word) for word in known)
    return lambda text: [spellings.setdefault(*word) for word in rules.spelled_words(text)]


def _is_matrix(X: Any, id2word: Any) -> bool:
    """Whether `X` is numbers in rows and columns. Lists that do not fit `id2word` are word ids."""
    if isinstance(X, list | tuple):
        rows = all(isinstance(row, list | tuple | np.ndarray) for row in X)
        widths = {len(row) for row in X} if rows else set()
        if len(widths) != 1 or (id2word is not None and widths != {len(id2word)}):
            return False
        return len(X[0]) > 0 and isinstance(X[0][0], Number)
    if sparse.issparse(X):
        return True
    if not hasattr(X, "__array__"):
        return False
    array = np.asarray(X)
    return array.dtype.kind in "biufc" or (array.size > 0 and isinstance(array.flat[0], Number))
