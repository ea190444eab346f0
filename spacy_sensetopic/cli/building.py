"""Build a new pipeline from the command line's options."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.settings import FACTORY, ModelSettings
from ..readers import Reader, ReadOptions
from .options import option, parse_setting
from .pipelines import is_package, load_pipeline, use_device, without_length_limit

if TYPE_CHECKING:
    from spacy.language import Language

    from ..pipeline.component import SenseTopics


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """What decides the tokens, the vocabulary and the sampler. None keeps the default."""

    lang: Annotated[str | None, option("CODE", "The language, such as de.  [default: en]")] = None
    base: Annotated[str | None, option("PIPELINE", "Add to this spaCy package or folder.")] = None
    lemmas: Annotated[
        bool, typer.Option("--lemmas", help="Count lemmas: those of --base, or a table's.")
    ] = False
    phrases: Annotated[
        bool, typer.Option("--phrases", help="Join frequent phrases, such as new_york.")
    ] = False
    distinct: Annotated[
        bool, typer.Option("--distinct", help="Count a repeated text only once.")
    ] = False
    encoder: Annotated[
        str | None, option("NAME", "Take every token's vector from this pretrained model.")
    ] = None
    teacher: Annotated[
        str | None, option("NAME|auto", "A masked language model that helps to find the senses.")
    ] = None
    stop_words: Annotated[Path | None, option("FILE", "More stop words, one a line.")] = None
    min_count: Annotated[int | None, option("N", "Leave out words seen fewer times.", min=1)] = None
    max_vocab: Annotated[int | None, option("N", "Keep at most this many words.", min=2)] = None
    seed: Annotated[int | None, option("N", "The random seed.", min=0)] = None
    workers: Annotated[int | None, option("N", "Cores to use.  [default: all]", min=1)] = None
    device: Annotated[str | None, option("auto|cpu|cuda", "Where to train.  [default: auto]")] = (
        None
    )
    store: Annotated[Path | None, option("DIR", "Keep the tokenised text for later runs.")] = None
    settings: Annotated[
        list[str] | None, option("KEY=VALUE", "Any setting, such as hct.iterations=400.", "--set")
    ] = None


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
        _apply(setting, config)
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
        return without_length_limit(spacy.blank(lang))
    if not Path(options.base, "config.cfg").is_file() and not is_package(options.base):
        raise FileNotFoundError(
            f"--base is {options.base!r}, which is neither a pipeline's folder nor an installed "
            f"package. To install a published one: python -m spacy download {options.base}"
        )
    nlp = load_pipeline(options.base)
    if options.lang is not None and options.lang.lower() != nlp.lang:
        raise ValueError(
            f"--lang is {options.lang!r}, but the language of {options.base} is {nlp.lang!r}. "
            "Leave --lang out: --base sets the language."
        )
    if FACTORY in nlp.component_names:
        nlp.remove_pipe(FACTORY)  # trained anew, with the new settings
    return nlp


def _stop_words(path: Path) -> list[str]:
    lines = (record.text for record in Reader(path, ReadOptions(format="text", split="line")))
    words = (word for line in lines if not line.startswith("#") for word in line.split(","))
    return sorted({word.strip().lower() for word in words} - {""})


def _apply(setting: str, config: dict[str, Any]) -> None:
    name, value = parse_setting(setting)
    *parents, last = keys = name.split(".")
    if keys[0] not in (known := ModelSettings.defaults()):
        raise ValueError(
            f"--set is {setting!r}; expected KEY=VALUE, where KEY is or starts with one of "
            f"{', '.join(known)}."
        )
    for parent in parents:
        if not isinstance(config.get(parent), dict):
            config[parent] = {}
        config = config[parent]
    config[last] = value
