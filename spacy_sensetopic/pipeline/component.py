"""`SenseTopics`, the spaCy component: its fitting, annotation and saving."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from gensim_ext import Bundle

from . import training
from .annotation import annotate, batch_tokens, batches
from .devices import Devices
from .editing import EditMethods
from .encoders import check_encoder, checked_soon, find_encoder
from .extensions import register_extensions
from .fitting import PipelineFit, StrPath, Texts
from .model import KIND, FittedModel
from .queries import QueryMethods
from .settings import ComponentSettings, Encoder
from .tabulating import ResultMethods
from .text_index import IndexMethods
from .theme_methods import ThemeMethods
from .topic_scores import TopicScoreMethods


class SenseTopics(
    QueryMethods, EditMethods, ThemeMethods, TopicScoreMethods, ResultMethods, IndexMethods, Pipe
):
    """Learns topics and senses from unlabelled text, and puts them on every token.

    Make one with `nlp.add_pipe("sense_topics")`. Annotation only reads the fitted model, so any
    number of threads may share a component, even while another refits it.
    """

    def __init__(self, nlp: Language, name: str, settings: ComponentSettings) -> None:
        for other_name, other in nlp.components:
            if isinstance(other, SenseTopics) and other.settings.prefix == settings.prefix:
                raise ValueError(
                    f"The component {other_name!r} already has prefix={settings.prefix!r}, so the "
                    'two would share their attributes. Add this one with config={"prefix": "b_"}.'
                )
        self._set_up(nlp, name, settings)

    def _set_up(self, nlp: Language, name: str, settings: ComponentSettings) -> None:
        register_extensions(settings.prefix)
        self.name = name
        self.settings = settings
        self._nlp = nlp
        self._devices = Devices(settings.device)
        self._state = None

    def __call__(self, doc: Doc) -> Doc:
        annotate(*self._fitted(), [doc], self.settings)
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate in batches, which do not affect the results, and in constant memory."""
        for docs in batches(stream, batch_size, batch_tokens(self._state and self._state[0])):
            try:
                annotate(*self._fitted(), docs, self.settings)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def fit(
        self,
        texts: Texts,
        *,
        checkpoint: StrPath | None = None,
        store: StrPath | None = None,
        metadata: Sequence[Any] | None = None,
        nlp: Language | None = None,
    ) -> Self:
        """Learn a new model. If anything fails, the component keeps the one that it had.

        texts: strings or Docs, read once; or a `TokenStore`.
        checkpoint: a folder. After an interruption the same call resumes from it.
        store: a folder that keeps the tokenised text, so that later fits on it start sooner.
        metadata: an (id, label, date) row for each document, for the report.
        nlp: the pipeline that tokenises the texts, if not the one that made this component.
        """
        self._warn_if_edited()
        job = self._job(nlp, self.settings.encoder, checkpoint, store, metadata)
        self._adopt(job.fit(texts).to_bundle())
        return self

    def partial_fit(
        self,
        texts: Texts,
        *,
        checkpoint: StrPath | None = None,
        store: StrPath | None = None,
        metadata: Sequence[Any] | None = None,
        nlp: Language | None = None,
    ) -> Self:
        """Learn from more texts, new words included, keeping topic numbers and sense labels.

        It takes what `fit` takes, and is a `fit` if there has been none. A failure changes nothing.
        """
        if self._state is None:
            return self.fit(texts, checkpoint=checkpoint, store=store, metadata=metadata, nlp=nlp)
        model, encoder = self._state
        job = self._job(nlp, encoder, checkpoint, store, metadata)
        self._adopt(self._with_edits_kept(job.update(model, texts)).to_bundle())
        return self

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        max_documents: int | None = None,
        checkpoint: str | None = None,
    ) -> None:
        """Fit on the training corpus, unless already fitted. This is how `spacy train` trains."""
        nlp = self._nlp = nlp or self._nlp
        if self.is_fitted:
            return
        texts = training.training_texts(get_examples, nlp, max_documents)
        if texts is not None:
            # `spacy train` disables frozen components here, though they may give the lemmas.
            job = self._job(nlp, self.settings.encoder, checkpoint, None, None, disabled=True)
            self._adopt(job.fit(texts).to_bundle())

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
            self._fitted()
        else:
            self.partial_fit(texts)
        return {} if losses is None else losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The topics' coherence and diversity, and the vocabulary's coverage, on these texts."""
        return training.score(self._fitted()[0], [example.predicted for example in examples])

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Save in one atomic step: a kill or a full disk leaves an earlier save whole."""
        self._to_bundle().save(path)

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Self:
        self._adopt(Bundle.load(path, KIND), loaded=True)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self._to_bundle().to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._adopt(Bundle.from_bytes(data, KIND), loaded=True)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The pipeline refers back to the component, so it can only be restored as state.
        handler = getattr(self, "error_handler", None)
        state = (self._nlp, self.name, self.settings, handler, self.to_bytes())
        return _new, (type(self),), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        nlp, name, settings, handler, data = state
        self._set_up(nlp, name, settings)
        if handler is not None:
            self.set_error_handler(handler)
        self.from_bytes(data)

    def _to_bundle(self) -> Bundle:
        state = self._state
        return Bundle(KIND, {"fitted": False}) if state is None else state[0].to_bundle()

    def _adopt(self, bundle: Bundle, loaded: bool = False) -> None:
        """A new fit takes this path too, so it answers exactly as it will once saved and loaded."""
        if not bundle.value("fitted", bool):
            self._state = None
            return
        model = FittedModel.from_bundle(bundle, self._devices.for_annotation())
        encoder = self._devices.place(find_encoder(model, self.settings.encoder))

        def check() -> None:
            check_encoder(model, encoder, self._nlp, self._earlier(self._nlp))

        self._state = model, checked_soon(encoder, check) if loaded else encoder

    def _earlier(self, nlp: Language, disabled: bool = False) -> list[str]:
        """The names of the components that run before this one, but for others of its kind."""
        return [
            name
            for name, component in takewhile(lambda item: item[1] is not self, nlp.components)
            if (disabled or name not in nlp.disabled) and not isinstance(component, SenseTopics)
        ]

    def _job(
        self,
        nlp: Language | None,
        encoder: Encoder | None,
        checkpoint: StrPath | None,
        store: StrPath | None,
        metadata: Sequence[Any] | None,
        disabled: bool = False,
    ) -> PipelineFit:
        nlp = nlp or self._nlp
        return PipelineFit(
            settings=self.settings,
            encoder=self._devices.place(encoder),
            nlp=nlp,
            components=self._earlier(nlp, disabled),
            device=self._devices.for_training(),
            checkpoint=checkpoint,
            store=store,
            metadata=metadata,
        )


def _new(cls: type[SenseTopics]) -> SenseTopics:
    return cls.__new__(cls)
