"""Open a trained pipeline, or build a new one from the command line's options."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ext.runtime.devices import check_device

from ..model.settings import FACTORY, ModelSettings
from ..readers import Reader, ReadOptions
from .options import ModelOptions, parse_setting

if TYPE_CHECKING:
    from spacy.language import Language

    from ..model import SenseTopicModel
    from ..pipeline.component import SenseTopics


def open_model(folder: Path, component: str | None, *, text: bool = True) -> SenseTopicModel:
    """The model of a pipeline's folder or an installed package, with the `text` beside it.

    This is quick, since spaCy loads only when the model reads a text.
    """
    from ..model import SenseTopicModel
    from ..model.saving import text_of

    found = _find(folder, component)
    model = SenseTopicModel.load(found)
    if text:
        model.load_text_if_there(text_of(found))
    return model


def changing(folder: Path, component: str | None) -> AbstractContextManager[SenseTopicModel]:
    """`open_model`, for a block that may change the model. It is then saved, with its text."""
    from ..model import SenseTopicModel

    if not folder.exists() and _is_package(str(folder)):
        raise ValueError(
            f"{folder} is an installed package, which cannot be changed. Save a copy with "
            f"`sensetopic edit {folder} --output DIR`."
        )
    return SenseTopicModel.changing(folder, component)


def load_model(
    folder: Path, component: str | None, device: str | None = None, *, text: bool = True
) -> tuple[Language, SenseTopics]:
    """The whole pipeline, and its component. A `device` replaces the one that it was saved with."""
    from ..model.saving import text_of

    found = _find(folder, component)
    nlp = _load(found.parent, device)
    pipe: Any = nlp.get_pipe(found.name)
    if text:
        pipe.load_text_if_there(text_of(found))
    return nlp, pipe


def _find(folder: Path, component: str | None) -> Path:
    from ..model.saving import find_model

    if not folder.exists() and _is_package(str(folder)):
        package: Any = find_spec(str(folder))
        folder = next(Path(package.origin).parent.glob("*/config.cfg")).parent
    return find_model(folder, component)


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


def build(options: ModelOptions, **config: Any) -> tuple[Language, SenseTopics]:
    """A pipeline that ends with an unfitted component. `config` adds to the options' settings."""
    from ..corpus.lemmas import add_lookup_lemmatizer
    from ..encoders import front_end_config

    nlp = _base(options)
    if options.lemmas and options.base is None:
        add_lookup_lemmatizer(nlp)
    config |= {
        "attr": "LEMMA" if options.lemmas else None,
        "phrases": options.phrases or None,
        "distinct": options.distinct or None,
        "extra_stop_words": options.stop_words and _stop_words(options.stop_words),
        "encoder": options.encoder and front_end_config(options.encoder),
        "teacher": options.teacher,
        "min_count": options.min_count,
        "max_vocab": options.max_vocab,
        "random_state": options.seed,
        "workers": options.workers,
        "device": options.device,
    }
    config = {name: value for name, value in config.items() if value is not None}
    for setting in options.settings or []:
        _apply(setting, config, list(ModelSettings.defaults()))
    return nlp, nlp.add_pipe(FACTORY, config=config)  # type: ignore[return-value]


def _base(options: ModelOptions) -> Language:
    import spacy

    use_device(options.device or "auto")
    if options.base is None:
        lang = (options.lang or "en").lower()
        try:
            spacy.util.get_lang_class(lang)
        except ImportError:
            raise ValueError(
                f"--lang is {options.lang!r}; expected one of spaCy's language codes, such as en, "
                "de, ru or zh, or xx for any language."
            ) from None
        return _without_length_limit(spacy.blank(lang))
    if not Path(options.base, "config.cfg").is_file() and not _is_package(options.base):
        raise FileNotFoundError(
            f"--base is {options.base!r}, which is neither a pipeline's folder nor an installed "
            f"package. To install a published one: python -m spacy download {options.base}"
        )
    nlp = _load(options.base)
    if options.lang is not None and options.lang.lower() != nlp.lang:
        raise ValueError(
            f"--lang is {options.lang!r}, but the language of {options.base} is {nlp.lang!r}. "
            "Leave --lang out: --base sets the language."
        )
    if FACTORY in nlp.component_names:
        nlp.remove_pipe(FACTORY)  # trained anew, with the new settings
    return nlp


def _load(name: str | Path, device: str | None = None) -> Language:
    import spacy

    try:
        config = {} if device is None else _device_settings(name, device)
        return _without_length_limit(spacy.load(name, config=config))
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


def _without_length_limit(nlp: Language) -> Language:
    # spaCy's limit guards the memory of trained components, such as a parser.
    if all(nlp.get_pipe_meta(name).factory == FACTORY for name in nlp.pipe_names):
        nlp.max_length = sys.maxsize
    return nlp


def _is_package(name: str) -> bool:
    from importlib.metadata import entry_points

    return name in entry_points(group="spacy_models").names


def _stop_words(path: Path) -> list[str]:
    lines = (record.text for record in Reader(path, ReadOptions(format="text", split="line")))
    words = (word for line in lines if not line.startswith("#") for word in line.split(","))
    return sorted({word.strip().lower() for word in words} - {""})


def _apply(setting: str, config: dict[str, Any], known: list[str]) -> None:
    name, value = parse_setting(setting)
    *parents, last = keys = name.split(".")
    if keys[0] not in known:
        raise ValueError(
            f"--set is {setting!r}; expected KEY=VALUE, where KEY is or starts with one of "
            f"{', '.join(known)}."
        )
    for parent in parents:
        if not isinstance(config.get(parent), dict):
            config[parent] = {}
        config = config[parent]
    config[last] = value
