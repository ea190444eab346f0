"""`SenseTopics`, the spaCy component: it puts a `SenseTopicModel`'s answers on Docs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from functools import wraps
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from gensim_ext.storage.bundle import StrPath

from ..model.annotation import make_blocks
from ..model.batch import batches
from ..model.model import SenseTopicModel
from ..model.reading import TextReader, Texts
from ..model.settings import ModelSettings
from . import training
from .blocks import write_block
from .extensions import register_extensions, serve_vectors
from .packaging import declare_requirements
from .processes import release_parents_pipes

# HCT's own settings, which users also try on the component.
_SETTINGS = {field.name for field in fields(ModelSettings)} | {"alpha", "iterations", "seed_words"}


class SenseTopics(Pipe):
    """Learns topics and senses from unlabelled text, and puts them on every token.

    Make one with `nlp.add_pipe("sense_topics")`. Every public name of its `model` is also the
    component's, as in `pipe.themes` and `pipe.rename_topic(3, "Wi-Fi")`.
    """

    def __init__(self, nlp: Language, name: str, settings: dict[str, Any]) -> None:
        self._set_up(nlp, name, settings)
        prefix = self.model.settings.prefix
        for other_name, other in nlp.components:
            if isinstance(other, SenseTopics) and other.settings.prefix == prefix:
                raise ValueError(
                    f"The component {other_name!r} already has prefix={prefix!r}, so the two "
                    'would share their attributes. Add this one with config={"prefix": "b_"}.'
                )

    def _set_up(self, nlp: Language, name: str, settings: dict[str, Any]) -> None:
        self.name, self.model = name, SenseTopicModel(**settings)
        self.model.reader = TextReader(nlp, self)
        register_extensions(self.model.settings.prefix)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":
            raise AttributeError(f"'SenseTopics' object has no attribute {name!r}")
        found = getattr(self.model, name)
        if getattr(found, "__self__", None) is not self.model:
            return found

        @wraps(found)
        def method(*arguments: Any, **options: Any) -> Any:
            result = found(*arguments, **options)
            return self._declared() if result is self.model else result

        return method

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(n for n in dir(self.model) if n[0] != "_")})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTINGS or name == "settings":
            raise AttributeError(
                f"Assigning to {name} would have no effect on this SenseTopics. Set it in the "
                'config of nlp.add_pipe, as in {"hct": {"seed_words": ...}}.'
            )
        super().__setattr__(name, value)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate in batches, which do not affect the results, and in constant memory."""
        release_parents_pipes()
        for docs in batches(self.model.current, stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: list[Doc]) -> None:
        settings = self.model.settings
        blocks = make_blocks(self.model.current, docs, settings.fields)
        for doc, block in zip(docs, blocks, strict=True):
            write_block(doc, settings.prefix, block)
            if settings.spacy_vectors:
                serve_vectors(doc, settings.prefix)

    def fit(self, texts: Texts, *, nlp: Language | None = None, **options: Any) -> Self:
        """`SenseTopicModel.fit`. `nlp` tokenises the texts, if not the pipeline that made this."""
        self.model.fit(texts, reader=TextReader(nlp, self) if nlp else None, **options)
        return self._declared()

    def partial_fit(self, texts: Texts, *, nlp: Language | None = None, **options: Any) -> Self:
        """`SenseTopicModel.partial_fit`, with `nlp` as in `fit`."""
        self.model.partial_fit(texts, reader=TextReader(nlp, self) if nlp else None, **options)
        return self._declared()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        max_documents: int | None = None,
        checkpoint: str | None = None,
    ) -> None:
        """Fit on the training corpus, unless already fitted. This is how `spacy train` trains."""
        reader = self.model.reader = TextReader(nlp or self.model.reader.source, self)
        if not self.model.is_fitted:
            texts = training.training_texts(get_examples, reader.source, max_documents)
            if texts is not None:
                self.model.fit(texts, reader=replace(reader, disabled=True), checkpoint=checkpoint)
        self._declared()

    def update(
        self,
        examples: Iterable[Example] | Texts,
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Given strings or Docs, the same as `partial_fit`.

        Given Examples, as in spaCy's training loop, it changes nothing: the models learn from a
        whole corpus in `initialize`, and later components then train on vectors that hold still.
        """
        texts = training.as_texts(examples)
        if texts is None:
            _ = self.model.current
        else:
            self.partial_fit(texts)
        return {} if losses is None else losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The topics' coherence and diversity, and the vocabulary's coverage, on these texts."""
        return training.score(self.model.current, [example.predicted for example in examples])

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        self.model.to_disk(path)

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Self:
        self.model.from_disk(path)
        return self._declared()

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.model.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.model.from_bytes(data)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The pipeline refers back to the component, so it can only be restored as state.
        model, handler = self.model, vars(self).get("error_handler")
        state = (model.reader.source, self.name, model.settings, handler, model.to_bytes())
        return _new, (type(self),), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        nlp, name, settings, handler, data = state
        self._set_up(nlp, name, ModelSettings.as_dict(settings))
        if handler is not None:
            self.set_error_handler(handler)
        self.from_bytes(data)

    def _declared(self) -> Self:
        """Call this whenever the model may have gained an encoder."""
        if self.model.is_fitted:
            declare_requirements(self.model.reader.source, self.model.current)
        return self


def _new(cls: type[SenseTopics]) -> SenseTopics:
    return cls.__new__(cls)
