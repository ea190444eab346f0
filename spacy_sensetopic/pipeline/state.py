"""What the component's groups of methods share. Each group is a subclass in its own module."""

from spacy.language import Language

from .model import FittedModel
from .settings import ComponentSettings, Encoder


class ComponentState:
    """`_state` is only ever replaced whole, so a thread that has read it has one whole model."""

    name: str
    settings: ComponentSettings
    _nlp: Language
    _state: tuple[FittedModel, Encoder | None] | None

    @property
    def is_fitted(self) -> bool:
        return self._state is not None

    def _fitted(self) -> tuple[FittedModel, Encoder | None]:
        state = self._state
        if state is None:
            raise ValueError(
                f"The component {self.name!r} is not fitted. Fit it on your texts with "
                f"nlp.get_pipe({self.name!r}).fit(texts), or train it with `spacy train` or "
                "`sensetopic train`."
            )
        return state
