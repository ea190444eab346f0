"""`sensetopic senses`."""

import difflib
from typing import Annotated, Any

import typer

from ..model import SenseTopicModel
from ..senses import Sense
from ..text import MISSING
from .options import option
from .output import FORM, note, one_line, print_json, say
from .pipelines import SavedModel

_SIDE = 48  # characters of an example on each side of the word


def senses(
    saved: SavedModel,
    word: Annotated[str | None, typer.Argument(metavar="WORD")] = None,
    *,
    top: Annotated[int, option("N", "How many words to list, without WORD.", min=1)] = 20,
    missing_ok: Annotated[
        bool, typer.Option("--missing-ok", help="If WORD is unknown, list ambiguous words instead.")
    ] = False,
) -> None:
    """Show a word's senses, or list the most clearly ambiguous words.

    Examples:
      sensetopic senses model
      sensetopic senses model apollo
      sensetopic senses model "white house" --json
    """
    model = saved.open(text=word is not None or FORM.get() == "json")
    found = model.senses(word) if word is not None else []
    if word is not None and not found:
        if not missing_ok:
            raise ValueError(_unknown(word, model))
        note(f"{word!r} is not in the model's vocabulary.")
    if not found:
        _list_ambiguous(model, top)
        return
    print_json(_describe(found))
    _show(found)
    if not model.inventory.has_text:
        note(MISSING)


def _describe(found: list[Sense]) -> dict[str, Any]:
    fields = ("label", "count", "context_words", "examples", "name", "substitutes")
    described = [{name: getattr(sense, name) for name in fields} for sense in found]
    return {"word": found[0].word, "senses": described}


def _show(found: list[Sense]) -> None:
    total = max(1, sum(sense.count for sense in found))
    for sense in found:
        say(f"{sense.label}  {sense.count:,} of {total:,} uses ({sense.count / total:.0%})")
        say(f"  name: {one_line(sense.name, 300)}")
        if sense.substitutes:
            say(f"  like: {', '.join(sense.substitutes)}")
        if sense.context_words:
            say(f"  near: {', '.join(sense.context_words)}")
        for text, (start, end) in zip(sense.examples, sense.spans, strict=True):
            left, right = max(0, start - _SIDE), end + _SIDE
            line = f"{text[left:start]}[{text[start:end]}]{text[end:right]}"
            say(f"  - {'...' * (left > 0)}{one_line(line, 300)}{'...' * (right < len(text))}")
        say()


def _list_ambiguous(model: SenseTopicModel, top: int) -> None:
    words = [
        {**_describe(model.senses(word)), "score": round(float(score), 4)}
        for word, score in model.inventory.ambiguous_words(top)
    ]
    print_json({"words": words})
    say("The most clearly ambiguous words:" if words else "No word has more than one sense.")
    width = max((len(entry["word"]) for entry in words), default=0)
    for entry in words:
        lists = (sense["substitutes"] or sense["context_words"] for sense in entry["senses"])
        say(f"  {entry['word']:<{width}}  {'  |  '.join(', '.join(one[:3]) for one in lists)}")
    if model.inventory.advice:
        note(model.inventory.advice)


def _unknown(word: str, model: SenseTopicModel) -> str:
    close = difflib.get_close_matches(word.lower(), model.inventory.words, 3, 0.75)
    return (
        f"{word!r} is not in the model's vocabulary: it is a stop word, or too rare in the text."
        + (f" Similar words: {', '.join(close)}." if close else "")
        + " Leave out WORD to list the ambiguous words."
    )
