"""Open a trained pipeline, or only its model."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gensim_ext.runtime.devices import check_device

from ..model import SenseTopicModel
from ..model.saving import find_model, text_of
from ..model.settings import FACTORY
from .options import option

if TYPE_CHECKING:
    from spacy.language import Language

    from ..pipeline.component import SenseTopics


@dataclass(frozen=True)
class SavedModel:
    """A model in a pipeline's folder or an installed package. Its `text` lies beside it."""

    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A trained pipeline.")]
    component: Annotated[
        str | None, option("NAME", "Which sense_topics component, if there are several.")
    ] = None

    def open(self, *, text: bool = True) -> SenseTopicModel:
        """This is quick, since spaCy loads only when the model reads a text."""
        model = SenseTopicModel.load(found := self._find())
        if text:
            model.load_text_if_there(text_of(found))
        return model

    def changing(self) -> AbstractContextManager[SenseTopicModel]:
        """`open`, for a block that may change the model. It is then saved, with its text."""
        if not self.folder.exists() and is_package(str(self.folder)):
            raise ValueError(
                f"{self.folder} is an installed package, which cannot be changed. Save a copy with "
                f"`sensetopic edit {self.folder} --output DIR`."
            )
        return SenseTopicModel.changing(self.folder, self.component)

    def load(self, device: str | None = None, *, text: bool = True) -> tuple[Language, SenseTopics]:
        """The whole pipeline, and its component. A `device` replaces the saved one."""
        found = self._find()
        nlp = load_pipeline(found.parent, device)
        pipe: Any = nlp.get_pipe(found.name)
        if text:
            pipe.load_text_if_there(text_of(found))
        return nlp, pipe

    def _find(self) -> Path:
        folder = self.folder
        if not folder.exists() and is_package(str(folder)):
            package: Any = find_spec(str(folder))
            folder = next(Path(package.origin).parent.glob("*/config.cfg")).parent
        return find_model(folder, self.component)


def use_device(device: str) -> None:
    """Call before a pipeline is made or loaded: the component follows spaCy's choice of device."""
    import spacy

    kind, _, number = check_device("--device", device).partition(":")
    on_gpu = kind != "cpu" and find_spec("cupy") is not None and spacy.prefer_gpu(int(number or 0))
    if kind == "cuda" and not on_gpu:
        raise ValueError(
            "--device is cuda, but CuPy is not installed or finds no GPU. Install the cuda12x or "
            "cuda13x extra that matches your driver, or pass --device cpu."
        )


def load_pipeline(name: str | Path, device: str | None = None) -> Language:
    import spacy

    try:
        config = {} if device is None else _device_settings(name, device)
        return without_length_limit(spacy.load(name, config=config))
    except (KeyError, TypeError, EOFError, ValueError) as error:
        # spaCy reports a damaged file as whatever its parser met.
        reason = str(error).strip() or type(error).__name__
        raise ValueError(f"Cannot load the pipeline {name}: {reason}") from error


def _device_settings(name: str | Path, device: str) -> dict[str, Any]:
    """Overrides of every `device` that our components and their front ends were saved with."""
    from spacy.util import load_config

    overrides = {}
    for component, block in load_config(Path(name, "config.cfg"))["components"].items():
        if block.get("factory") == FACTORY:
            overrides[f"components.{component}.device"] = device
            if "device" in (block.get("encoder") or {}):
                overrides[f"components.{component}.encoder.device"] = "auto"
    return overrides


def without_length_limit(nlp: Language) -> Language:
    # spaCy's limit guards the memory of trained components, such as a parser.
    if all(nlp.get_pipe_meta(name).factory == FACTORY for name in nlp.pipe_names):
        nlp.max_length = sys.maxsize
    return nlp


def is_package(name: str) -> bool:
    from importlib.metadata import entry_points

    return name in entry_points(group="spacy_models").names
