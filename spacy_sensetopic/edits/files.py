"""The edits file: JSON with the model's id and a list of edits, written one edit a line."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gensim_ext.storage.atomic import replacing

_FORM = '{"model": "ID", "edits": [{"rename_topic": 3, "name": "Wi-Fi"}]}'


def read_edits(path: str | os.PathLike[str], model_ids: Sequence[str]) -> tuple[list[Any], str]:
    """The file's entries and source, if it was made for one of these ids. The last is current."""
    try:
        content = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} cannot be read as JSON: {error}. Save it as UTF-8, in the form {_FORM}."
        ) from None
    if not isinstance(content, dict) or not isinstance(content.get("edits"), list):
        raise ValueError(f"{path} is not an edits file. Its form is {_FORM}.")
    if content.get("model") not in model_ids:
        found = f"another model ({content['model']!r:.40})" if "model" in content else "no model"
        raise ValueError(
            f"{path} was made for {found}, and this model is {model_ids[-1]!r}. Numbers mean other "
            "things in another fit, so make the edits from this model's own report or listings. "
            'If they are from those, put its id under "model".'
        )
    return content["edits"], str(content.get("source") or "")


def write_edits(path: str | os.PathLike[str], model_id: str, entries: Sequence[Any]) -> None:
    lines = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    text = f'{{\n  "model": "{model_id}",\n  "edits": [\n{lines}\n  ]\n}}\n'
    with replacing(Path(path)) as file:
        file.write(text.encode(errors="backslashreplace"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # JSON readers keep the last of a repeated key, which would drop an edit without a word.
    keys = [key for key, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(
            f"one object has {repeated[0]!r} twice, but each edit needs its own braces"
        )
    return dict(pairs)
