"""Where a model and its text are on disk.

A text folder holds one bundle, in a subfolder named after its fit. So a command can write the new
text, replace the model, and only then remove the old text: a kill leaves a pair that match.
"""

import json
import os
import re
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from gensim_ext import Bundle
from gensim_ext.storage.bundle import MANIFEST, TEXT, StrPath, saved_kind
from gensim_ext.storage.locks import taking_turns

from .fit import KIND, Fit
from .settings import FACTORY

_TEXT_NAME = re.compile(r"fit-([0-9a-f]{8,})[0-9a-f]{8}")
_OF_THEMES = ("themes.", "summary.")  # The parts whose text is filed by subtheme.


class EarlierTextError(ValueError):
    """The text is of this model as it was before an update."""


def find_model(path: StrPath, component: str | None = None) -> Path:
    """The folder of a model: `path` itself, or that of a component of the pipeline there."""
    folder = Path(path)
    if (folder / MANIFEST).is_file():
        return folder
    if not (folder / "meta.json").is_file():
        found = "holds no spaCy pipeline" if folder.exists() else "does not exist"
        raise FileNotFoundError(
            f"{folder} {found}. Pass the folder that `sensetopic train INPUT --output DIR` wrote."
        )
    names = [name for name in components_of(folder) if saved_kind(folder / name) == KIND]
    names = names or [FACTORY] * (folder / FACTORY).exists()  # Loading says how it is damaged.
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
    return folder / (component or names[0])


def components_of(pipeline: Path) -> list[str]:
    try:
        return list(json.loads((pipeline / "meta.json").read_bytes())["components"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"Cannot load the pipeline {pipeline}: its meta.json is damaged."
        ) from error


def text_beside(pipeline: Path, component: str = FACTORY) -> Path:
    """DIR.text, or DIR.NAME.text for a component with another name."""
    pipeline = Path(os.path.abspath(pipeline))
    return pipeline.with_name(f"{pipeline.name}{f'.{component}' * (component != FACTORY)}.text")


def text_of(model: Path) -> Path:
    """Where the text of the model in this folder belongs, which is outside any pipeline."""
    return text_beside(model.parent, model.name) if in_pipeline(model) else text_beside(model)


def in_pipeline(model: Path) -> bool:
    return (model.parent / "config.cfg").is_file()


def turn_at(folder: Path) -> AbstractContextManager[None]:
    """Wait for the other writers of a saved pipeline. The lock lies beside it."""
    folder = folder.resolve()
    return taking_turns(folder.with_name(f".{folder.name}.lock"))


def check_text_folder(path: Path) -> None:
    """Raise FileExistsError unless a text can be saved there with nothing else lost."""
    if path.exists() and (
        not path.is_dir() or (any(path.glob("[!.]*")) and not _saved_texts(path))
    ):
        raise FileExistsError(
            f"{path} is needed for a model's text, but holds something else. Move it, or choose "
            "another name."
        )


def check_text_kept(fit: Fit, path: Path, unread: bool) -> None:
    """Raise FileExistsError if the folder has a text that the model has never held.

    That is any text, if it is `unread`. It is also one with the examples of this fit's senses, if
    the fit has none: unlike lessons and codes, no edit or undo takes those away.
    """
    found = _saved_texts(path)
    own = [Bundle.load(folder, TEXT) for folder in found if _identity(folder) == fit.identity]
    if (found and unread) or (any(map(_has_examples, own)) and not _has_examples(fit.text)):
        raise FileExistsError(
            f"{path} holds a text that would be lost: this model was opened without its own. "
            "Call pipe.load_text before you change the model, or save to another folder."
        )


def write_text(fit: Fit, path: Path) -> None:
    """Add the fit's text, if it has any, to a folder that only its owner can open."""
    if fit.text.meta["parts"]:
        check_text_folder(path)
        path.mkdir(0o700, parents=True, exist_ok=True)
        path.chmod(0o700)
        fit.text.save(path / f"fit-{fit.index_id}", mode=0o600)


def remove_other_texts(fit: Fit, path: Path) -> None:
    """Leave only the fit's own text, and no folder if it has none."""
    own = f"fit-{fit.index_id}" if fit.text.meta["parts"] else None
    for folder in (found := _saved_texts(path)):
        if folder.name != own:
            shutil.rmtree(folder)
    if found and not any(path.iterdir()):
        path.rmdir()


def with_text(fit: Fit, path: Path) -> Bundle:
    """The fit's bundle, with the text that was saved for it."""
    found = _saved_texts(path)
    if not found:
        raise FileNotFoundError(
            f"{path} holds no model's text. Pass the folder that pipe.save_text wrote, or the "
            "DIR.text that a command left beside the model DIR."
        )
    identities = {_identity(folder): folder for folder in found}
    if (folder := path / f"fit-{fit.index_id}") in found:
        return fit.to_bundle().joined(Bundle.load(folder, TEXT))
    if fit.identity in identities:  # The themes have been found afresh since.
        text = Bundle.load(identities[fit.identity], TEXT)
        parts = text.value("parts", dict).items()
        text.meta["parts"] = {name: part for name, part in parts if not name.startswith(_OF_THEMES)}
        return fit.to_bundle().joined(text)
    if not identities.keys().isdisjoint(fit.ancestors):
        raise EarlierTextError(
            f"The text in {path} belongs to this model as it was before a partial_fit. To keep a "
            "text through an update, call pipe.load_text before it and pipe.save_text after it."
        )
    raise ValueError(
        f"The text in {path} belongs to another fit, so it would show the wrong examples. Move it "
        "away, or put this model's own text in its place."
    )


def _identity(text: Path) -> int:
    return int(_TEXT_NAME.sub(r"\1", text.name), 16)


def _has_examples(text: Bundle) -> bool:
    return any(part.startswith("inventory.") for part in text.value("parts", dict))


def _saved_texts(path: Path) -> list[Path]:
    return [folder for folder in sorted(path.glob("fit-*")) if _TEXT_NAME.fullmatch(folder.name)]
