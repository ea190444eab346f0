"""Open a trained pipeline, or build a new one from the command line's options."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ext.runtime.devices import check_device

from ..readers import Reader, ReadOptions
from .options import ModelOptions, parse_setting

if TYPE_CHECKING:
    from spacy.language import Language

    from ..pipeline.component import SenseTopics

FACTORY = "sense_topics"


def load_model(
    folder: Path, component: str | None, device: str | None = None
) -> tuple[Language, SenseTopics]:
    """The pipeline in `folder`, or the installed package of that name, and its component.

    A `device` replaces the one that the pipeline was trained with.
    """
    if not (folder / "config.cfg").is_file() and not _is_package(str(folder)):
        found = "holds no spaCy pipeline" if folder.exists() else "does not exist"
        raise FileNotFoundError(
            f"{folder} {found}. Pass the folder that `sensetopic train INPUT --output DIR` wrote."
        )
    nlp = _load(folder if folder.exists() else str(folder), device)
    names = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory == FACTORY]
    if not names:
        raise ValueError(
            f"{folder} has no {FACTORY} component. Add one with `sensetopic train INPUT --base "
            f"{folder} --output DIR`."
        )
    if component not in names and (component is not None or len(names) > 1):
        raise ValueError(
            f"The {FACTORY} components of {folder} are {', '.join(names)}. Choose one with "
            "--component."
        )
    return nlp, nlp.get_pipe(component or names[0])  # type: ignore[return-value]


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
    from ..pipeline.factory import DEFAULT_CONFIG

    nlp = _base(options)
    if options.lemmas and options.base is None:
        add_lookup_lemmatizer(nlp)
    config |= {
        "attr": "LEMMA" if options.lemmas else None,
        "phrases": options.phrases or None,
        "distinct": options.distinct or None,
        "extra_stop_words": options.stop_words and _stop_words(options.stop_words),
        "encoder": options.encoder and front_end_config(options.encoder),
        "min_count": options.min_count,
        "max_vocab": options.max_vocab,
        "random_state": options.seed,
        "workers": options.workers,
        "device": options.device,
    }
    config = {name: value for name, value in config.items() if value is not None}
    for setting in options.settings or []:
        _apply(setting, config, list(DEFAULT_CONFIG))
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
    from spacy.util import get_package_path, load_config

    folder = name if isinstance(name, Path) else get_package_path(name)
    path = next(chain(folder.glob("config.cfg"), folder.glob("*/config.cfg")))
    overrides = {}
    for component, block in load_config(path)["components"].items():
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
