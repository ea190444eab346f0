"""A document's annotation: one block of arrays, with a row for each token.

This layout is saved in users' DocBins, so it changes only with `FORMAT`.
"""

from typing import Any, TypeAlias

from spacy.attrs import IDX, LENGTH, ORTH

FORMAT = 1
# What identifies a token, as the columns of a block's "tokens".
COLUMNS = [int(IDX), int(LENGTH), int(ORTH)]  # `to_array` converts spaCy's enums slowly.

# "format", "model": ints.        "tokens": uint64 (N, 3), as COLUMNS.
# "words": uint8, the rows' vocabulary words in UTF-8, one a line, empty for an unknown token.
# "senses": int16 (N,).           "sense_weights", "bag_weights": float32 (N,).
# "sense_names": N strings.       "sense_confidences": float32 (N,).
# "context_vectors", "context_sigmas": float32 (N, D).  "word_vectors": float16 (N, D).
# "sense_vectors", "topics", "context_topics": float32 (N, K).
# "document_topics", "document_vector": float32 (K,).
# "theme": int, "theme_name": str; both None from a model without themes.
# "codes": {name: confidence}.
# Only "format", "model", "tokens" and "words" are always there; see `attributes`.
Block: TypeAlias = dict[str, Any]
