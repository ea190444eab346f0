"""What the component's groups of methods share. Each group is a subclass in its own module."""

from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from gensim_ext.runtime.assignment import FixedSettings

from ..corpus.reader import BatchReader, needed_components
from ..corpus.tokenizing import check_texts
from .model import FittedModel
from .settings import ComponentSettings, Encoder

_BATCH_DOCUMENTS = 32


class ComponentState(FixedSettings):
    """`_state` is only ever replaced whole, so a thread that has read it has one whole model."""

    assignable = ("name", "nlp")
    how_to_set = 'Set it in the config of nlp.add_pipe, as in {"hct": {"seed_words": ...}}'

    name: str
    settings: ComponentSettings
    _nlp: Language
    _state: tuple[FittedModel, Encoder | None] | None

    @property
    def is_fitted(self) -> bool:
        return self._state is not None

    def _docs(self, texts: Iterable[str | Doc]) -> Iterator[Doc]:
        """The texts as this component would meet them, a few at a time. Docs are not changed."""
        check_texts(texts)
        (model, encoder), nlp = self._fitted(), self._nlp
        attr = model.vocabulary.attr
        names = [name for name, _ in takewhile(lambda item: item[1] is not self, nlp.pipeline)]
        if not getattr(encoder, "needs_pipeline", False):
            names = needed_components(nlp, names, attr)
        reader = BatchReader(nlp, attr, names, model.vocabulary.rules)
        # A generator stays finished, unlike a corpus that is its own iterator and rewinds.
        checked = ((number, _text(number, text)) for number, text in enumerate(texts))
        groups = minibatch(checked, _BATCH_DOCUMENTS)
        return chain.from_iterable(reader.docs(dict(group)) for group in groups)

    def _fitted(self) -> tuple[FittedModel, Encoder | None]:
        state = self._state
        if state is None:
            raise ValueError(
                f"The component {self.name!r} is not fitted. Fit it on your texts with "
                f"nlp.get_pipe({self.name!r}).fit(texts), or train it with `spacy train` or "
                "`sensetopic train`."
            )
        return state


def _text(number: int, text: object) -> str | Doc:
    if not isinstance(text, str | Doc):
        raise TypeError(
            f"texts[{number}] is {text!r:.60}; expected a string or a Doc. Put an empty string "
            "where a text is missing."
        )
    return text if isinstance(text, Doc) else str(text)  # spaCy refuses numpy.str_.
