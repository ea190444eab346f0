"""Where each field of a block comes from. A model runs only when a wanted field reads it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from spacy.tokens import Doc

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.lazy import cached

from ..codes.files import result_columns
from .coding import codes_of
from .encoders import encode_docs
from .fit import Fit


@dataclass(eq=False)
class ModelOutputs:
    """The models' results for one batch. `corpus` has an id for every token of `docs`."""

    model: Fit
    docs: Sequence[Doc]
    corpus: EncodedCorpus
    fields: frozenset[str]
    orths: np.ndarray  # The hash of each token's text.

    @cached
    def text(self) -> EncodedCorpus:
        """`corpus` with JTW's fillers."""
        jtw, offsets = self.model.jtw, self.corpus.offsets
        if not jtw.fillers:
            return self.corpus
        ids, others = self.corpus.tokens.copy(), np.flatnonzero(self.corpus.tokens < 0)

        def text_at(index: int) -> str:
            number = int(offsets.searchsorted(others[index], "right")) - 1
            return self.docs[number].vocab.strings[int(self.orths[others[index]])]

        ids[others] = jtw.token_ids.filler_ids.lookup(self.orths[others], text_at)
        return EncodedCorpus(ids, offsets)

    @cached
    def analysis(self) -> Any:
        per_token = not self.fields.isdisjoint(_HCT_ROWS)
        return self.model.hct.analyze(self.corpus, per_token=per_token)

    @cached
    def inputs(self) -> np.ndarray | None:
        encoder = self.model.encoder
        return None if encoder is None else encode_docs(encoder, self.docs)

    @cached
    def encoding(self) -> Any:
        return self.model.jtw.encode(self.text, self.inputs)

    @cached
    def senses(self) -> tuple[np.ndarray, np.ndarray]:
        """Numbers and confidences. Unless a field needs every token, only some are encoded."""
        analysis = None if self.fields.isdisjoint(_HCT_ROWS) else self.analysis
        encoding = None if self.fields.isdisjoint(_JTW_ROWS) else self.encoding
        return self.model.senses.classify(self.text, analysis, encoding, self.inputs)

    @cached
    def sense_names(self) -> np.ndarray:
        return np.array(self.model.senses.names(self.corpus.tokens, self.senses[0]), object)

    @cached
    def embedded(self) -> tuple[np.ndarray, np.ndarray]:
        """The documents in the space of themes and search."""
        space = self.model.theme_model.space
        return space.embed_docs(self.corpus, self.docs)

    @cached
    def themes(self) -> Sequence[tuple[int | None, str | None]]:
        """Each document's theme and its name."""
        if self.model.themes is None:
            return [(None, None)] * len(self.docs)
        labels = self.model.theme_labels
        return [labels[found] for found in self.model.themes.locate(*self.embedded).tolist()]

    @cached
    def texts(self) -> list[str]:
        return [doc.text for doc in self.docs]

    @cached
    def codes(self) -> list[dict[str, float]]:
        if self.model.codebook is None:
            return [{}] * len(self.docs)
        return codes_of(self.model, self.texts, lambda: self.embedded[0])

    @property
    def code_columns(self) -> list[dict[str, Any]]:
        book = self.model.codebook
        return list(result_columns(book, self.texts, self.codes)) if book else self.codes


_HCT_ROWS = {
    "sense_weights": attrgetter("analysis.sense_weights"),
    "bag_weights": attrgetter("analysis.bag_weights"),
    "sense_vectors": attrgetter("analysis.sense_vectors"),
    "topics": attrgetter("analysis.token_topics"),
}
_JTW_ROWS = {
    "context_vectors": attrgetter("encoding.mean"),
    "context_sigmas": attrgetter("encoding.sigma"),
    "context_topics": attrgetter("encoding.topics"),
}
# Each gives an array with a row for every token.
TOKEN_FIELDS: dict[str, Callable[[ModelOutputs], np.ndarray]] = {
    "senses": lambda outputs: outputs.senses[0],
    "sense_confidences": lambda outputs: outputs.senses[1],
    "sense_names": attrgetter("sense_names"),
    "word_vectors": lambda out: out.model.jtw.word_directions.take(out.corpus.tokens, axis=0),
    **_JTW_ROWS,
    **_HCT_ROWS,
}
# Each gives a value for every document.
DOCUMENT_FIELDS: dict[str, Callable[[ModelOutputs], Any]] = {
    "document_topics": attrgetter("analysis.document_topics"),
    "document_vector": attrgetter("analysis.document_vectors"),
    "theme": lambda outputs: [number for number, _ in outputs.themes],
    "theme_name": lambda outputs: [name for _, name in outputs.themes],
    "codes": attrgetter("codes"),
    "code_columns": attrgetter("code_columns"),  # Of a result row. No attribute reads it.
}
