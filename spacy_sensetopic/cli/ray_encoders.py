"""Carries a front end's local files to Ray's workers, which need not share this machine's disk."""

from pathlib import Path
from typing import Any, NamedTuple

import ray
from spacy.language import Language

from .pipelines import FACTORY

_PATH_SETTINGS = ("name", "options_file", "weight_file")


class PackedPath(NamedTuple):
    """The file or folder that one setting names, as references to each file's bytes."""

    component: str
    setting: str
    name: str
    files: dict[Path, Any]


def pack_encoders(nlp: Language) -> list[PackedPath]:
    """Put the front ends' local files in Ray's store. A published model is fetched instead."""
    packed = []
    for component, block in nlp.config.interpolate()["components"].items():
        encoder = block.get("encoder") if block.get("factory") == FACTORY else None
        for setting in sorted(set(encoder or ()) & set(_PATH_SETTINGS)):
            path = Path(block["encoder"][setting]).expanduser().absolute()
            files = {
                file.relative_to(path.parent): ray.put(file.read_bytes())
                for file in (path, *path.rglob("*"))
                if file.is_file()
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            }
            if files:
                packed.append(PackedPath(component, setting, path.name, files))
    return packed


def unpack_encoders(packed: list[PackedPath], config: Any, folder: Path) -> None:
    """Write the files under `folder`, and point the pipeline's `config` at them."""
    for number, item in enumerate(packed):
        for name, content in item.files.items():
            (folder / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / str(number) / name).write_bytes(ray.get(content))
        path = folder / str(number) / item.name
        config["components"][item.component]["encoder"][item.setting] = str(path)
