"""Carries encoders' local files to Ray's workers, which need not share this machine's disk."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ray
from spacy.language import Language

from ..model.settings import FACTORY

_PATH_SETTINGS = ("name", "options_file", "weight_file")

Packed = dict[str, dict[Path, Any]]
"""For each path that a setting names, a reference to the bytes of each file there."""


def configured(config: Any) -> list[dict[str, Any]]:
    """The blocks that make the encoders which a pipeline's config names."""
    ours = [block for block in config["components"].values() if block.get("factory") == FACTORY]
    return [block["encoder"] for block in ours if block.get("encoder")]


def recorded(nlp: Any) -> Iterator[dict[str, Any]]:
    """The blocks that make the sentence encoders, which the themes record."""
    for name, pipe in nlp.pipeline:
        fitted = nlp.get_pipe_meta(name).factory == FACTORY and pipe.model.is_fitted
        if fitted and (themes := pipe.model.current.themes) and themes.space.encoder:
            yield themes.space.encoder.config


def pack_encoders(nlp: Language) -> Packed:
    """Put the local files in Ray's store. A published model is fetched by each node instead."""
    blocks, packed = [*configured(nlp.config.interpolate()), *recorded(nlp)], {}
    for name in {block[key] for block in blocks for key in _PATH_SETTINGS if key in block}:
        path = Path(name).expanduser().absolute()
        packed[name] = {
            file.relative_to(path.parent): ray.put(file.read_bytes())
            for file in (path, *path.rglob("*"))
            if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
        }
    return packed


def unpack_encoders(packed: Packed, blocks: Iterable[dict[str, Any]], folder: Path) -> None:
    """Write the files that these blocks name under `folder`, and point the blocks at them."""
    for block in blocks:
        for key in (key for key in _PATH_SETTINGS if packed.get(block.get(key, ""))):
            home = folder / str(list(packed).index(block[key]))
            for file, content in packed[block[key]].items():
                (home / file).parent.mkdir(parents=True, exist_ok=True)
                (home / file).write_bytes(ray.get(content))
            block[key] = str(home / file.parts[0])
