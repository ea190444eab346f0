"""`sensetopic themes`."""

from contextlib import nullcontext
from dataclasses import asdict
from itertools import compress
from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from ..text import MISSING
from ..themes import Theme, ThemeGroup
from .options import SentenceEncoderName, TopWords, Where, option
from .output import count, note, one_line, print_json, say
from .pipelines import SavedModel
from .reading import Corpus


def themes(
    saved: SavedModel,
    *,
    number: Annotated[
        int | None, option("N", "Cut the hierarchy into N themes.", "--themes", "-n", min=1)
    ] = None,
    fit: Annotated[
        list[str] | None, option("INPUT", "Find the themes of this text afresh. Can be repeated.")
    ] = None,
    where: Where = None,
    sentence_encoder: SentenceEncoderName = None,
    save: Annotated[bool, typer.Option("--save", help="Keep the new themes in DIR.")] = False,
    tree: Annotated[
        bool, typer.Option("--tree", help="Show the hierarchy, with each theme's topics.")
    ] = False,
    words: TopWords = 8,
    examples: Annotated[int, option("N", "Examples a theme.", min=0)] = 0,
    reading: ReadOptions,
) -> None:
    """List a model's themes, which are named groups of whole documents, largest first.

    Another number of themes needs no training. --fit leaves topics and senses as they are, and adds
    themes to a model that has none. Neither changes DIR without --save.

    Examples:
      sensetopic themes model --examples 2
      sensetopic themes model --themes 8 --save
      sensetopic themes model --fit reviews.xlsx --where 'stars<=2' --save
    """
    if (sentence_encoder or where) and not fit:
        raise typer.BadParameter("--where and --sentence-encoder need the text: add --fit INPUT.")
    if save and not (fit or number):
        raise typer.BadParameter("There is nothing to --save without --themes or --fit.")
    given = _read(fit, where or [], reading) if fit else None
    with saved.changing() if save else nullcontext(saved.open()) as model:
        if given:
            settings: dict[str, Any] = {"num_themes": number, "sentence_encoder": sentence_encoder}
            model.fit_themes(**given | {name: one for name, one in settings.items() if one})
        elif number:
            model.set_num_themes(number)
    found = sorted(model.themes, key=lambda theme: -theme.share)
    if save:
        note(f"Saved {count(len(found), 'theme')} in {saved.folder}")
    if examples and not any(theme.examples for theme in found):
        note(MISSING)
    listed = [asdict(theme) | {"words": theme.words[:words]} for theme in found]
    print_json({"themes": listed, **({"tree": model.theme_tree} if tree else {})})
    if tree:
        _show_tree(model.theme_tree, model.topic_names, "", "")
    else:
        show_themes(found, words, examples)
        say(f"{-1:>5}  {max(1 - sum(theme.share for theme in found), 0):>5.1%}  (no theme)")


def _read(inputs: list[str], where: list[str], reading: ReadOptions) -> dict[str, Any]:
    """The texts and metadata of the rows that meet the conditions."""
    from ..analysis.contrast_groups import Conditions

    conditions = Conditions(where)
    corpus = Corpus(inputs, reading, keep=conditions.columns)
    kept = conditions.select(corpus.cells)
    if kept is not None and not kept.any():
        raise ValueError(f"No row meets --where {' and '.join(where)}. Widen the condition.")
    texts = corpus if kept is None else list(compress(corpus, kept))
    return {"texts": texts, "metadata": corpus.metadata(kept=kept)}


def show_themes(found: list[Theme], words: int, examples: int) -> None:
    width = max(map(len, ["name", *(theme.name for theme in found)]))
    say(f"theme  share  {'name':<{width}}  stability  words")
    for theme in found:
        stability = "-" if theme.stability is None else f"{theme.stability:.2f}"
        listed = ", ".join(theme.words[:words])
        say(f"{theme.id:>5}  {theme.share:>5.1%}  {theme.name:<{width}}  {stability:>9}  {listed}")
        for text in theme.examples[:examples]:
            say(f"{'':>14}> {one_line(text)}")


def _show_tree(node: Theme | ThemeGroup, topic_names: list[str], first: str, rest: str) -> None:
    if isinstance(node, Theme):
        topics = "; ".join(f"{topic} {topic_names[topic]}" for topic in node.topics)
        say(f"{first}theme {node.id}  {node.name}  {node.share:.1%}  [topics {topics}]")
        return
    say(f"{first}{node.share:.1%}")
    for part in node.parts:
        last = part is node.parts[-1]
        _show_tree(
            part, topic_names, rest + ("`- " if last else "+- "), rest + ("   " if last else "|  ")
        )
