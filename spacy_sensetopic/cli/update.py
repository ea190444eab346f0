"""`sensetopic update`."""

import warnings
from dataclasses import asdict

from ..readers import ReadOptions
from .options import AsJson, Component, Inputs, ModelDir
from .output import count, print_json, say
from .pipelines import changing
from .reading import Documents, MetadataRows, Texts
from .themes import show_themes

_SHOWN_WORDS = 20


def update(
    folder: ModelDir,
    inputs: Inputs,
    *,
    component: Component = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Teach a model more text, such as next month's, and print what is new in it.

    Topics, themes and senses keep their numbers and edits, and a new subject gets a theme of its
    own. Give only text that the model has not seen, since every document adds to the shares.

    Examples:
      sensetopic update model reviews-august.xlsx
    """
    metadata = MetadataRows()
    documents = Documents(inputs, reading, metadata.add, leave_out=folder)
    documents.require_text()
    metadata.column_names = documents.reader.column_names
    with changing(folder, component) as model, documents.naming_the_place():
        before = model.current
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The new text has")  # They are listed below.
            model.partial_fit(Texts(documents), metadata=metadata if metadata.has_values else None)
    words = model.vocabulary.words[len(before.vocabulary) :]
    themes = [one for one in model.themes if one.id >= before.num_themes] if before.themes else []
    if as_json:
        listed = [asdict(theme) for theme in themes]
        print_json({"documents": len(documents), "new_words": words, "new_themes": listed})
        return
    found = f"{count(len(themes), 'new theme')} and {count(len(words), 'new word')}"
    say(f"Added {count(len(documents), 'document')} to {folder}: {found}.")
    if words:
        say(f"The commonest new words: {', '.join(words[:_SHOWN_WORDS])}")
    if themes:
        show_themes(themes, words=8, examples=2)
