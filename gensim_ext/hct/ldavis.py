"""A model's topics as pyLDAvis's data."""

from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from .fitted import FittedHCT


def prepare_ldavis(model: FittedHCT, corpus: Any, **options: Any) -> Any:
    """Return pyLDAvis's data with this model's topic numbers. Takes its `prepare` options."""
    try:
        import pyLDAvis
    except ImportError as error:
        raise ImportError(
            "pyLDAvis is not installed. Install this package with its extra: "
            'pip install ".[pyldavis]"'
        ) from error
    encoded = model.encode(corpus).known()
    if not len(encoded.tokens):
        raise ValueError("The documents hold no word of the vocabulary. Pass other documents.")
    options = {"sort_topics": False, "start_index": 0, **options}
    if str(options.get("mds", "pcoa")).lower() == "pcoa":
        options["mds"] = principal_coordinates
    topics, theta = model.get_topics().astype(float), model.document_topics(encoded).astype(float)
    data = pyLDAvis.prepare(
        topics / topics.sum(axis=1, keepdims=True),
        theta / theta.sum(axis=1, keepdims=True),
        np.diff(encoded.offsets),
        model.words,
        encoded.word_counts(model.num_terms) + model._tables.rule.eta,
        **options,
    )
    # The page reads this column as a circle's place counted from 1, whatever the circles' labels.
    data.token_table["Topic"] += 1 - options["start_index"]
    return data


def principal_coordinates(topics: np.ndarray) -> np.ndarray:
    """(topics, 2): classical scaling of the Jensen-Shannon divergences, as in pyLDAvis.

    Its own solver is not the symmetric one, so topics that are alike can get complex coordinates,
    which it cannot export.
    """
    # SciPy gives the divergence's square root, and NaN where rounding takes that below zero.
    squares = np.nan_to_num(squareform(pdist(topics, "jensenshannon"))) ** 4
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = eigh(-centred / 2)
    coordinates = (vectors * np.sqrt(values.clip(min=0)))[:, :-3:-1]
    return np.pad(coordinates, ((0, 0), (0, 2 - coordinates.shape[1])))
