"""Names for a fit's topics and themes: automatic ones, or those of the user's function."""

import warnings
from dataclasses import replace

from ..analysis.summary import top_word_ids
from ..themes.naming import Namer, NameRequest, ask_namer, name_topics
from .fit import Fit

_REQUEST_WORDS = 10
_REQUEST_EXAMPLES = 5


def with_names(fit: Fit, namer: Namer | None, earlier: Fit | None = None) -> Fit:
    """After an update, a topic's automatic name follows its words, and any other name stays.

    The user is told of new themes, which their tables and charts do not have yet.
    """
    if earlier is None:
        return with_names_from(fit.replace(topic_names=_automatic(fit)), namer)
    names = zip(earlier.topic_names, _automatic(earlier), _automatic(fit), strict=True)
    fit = fit.replace(topic_names=[new if shown == old else shown for shown, old, new in names])
    fit = with_names_from(fit, namer, topics=False, first_theme=earlier.num_themes)
    if fit.themes and (new := fit.themes.names[earlier.num_themes :]):
        listed = "; ".join(f'{n} "{name}"' for n, name in enumerate(new, earlier.num_themes))
        warnings.warn(f"The new text has subjects that are new themes: {listed}.", stacklevel=2)
    return fit


def with_names_from(
    fit: Fit, namer: Namer | None, *, topics: bool = True, first_theme: int = 0
) -> Fit:
    """Ask `namer` once for the topics' names, and once for those of the themes."""
    if namer is None:
        return fit
    if topics:
        requests = [
            NameRequest(
                "topic",
                number,
                fit.topic_names[number],
                [fit.vocabulary.words[word] for word in words],
                [e.text for e in fit.summary.excerpts if e.topic == number][:_REQUEST_EXAMPLES],
            )
            for number, words in enumerate(top_word_ids(fit.hct, _REQUEST_WORDS))
        ]
        fit = fit.replace(topic_names=ask_namer(namer, requests))
    if fit.themes is not None and first_theme < fit.num_themes:
        requests = [
            NameRequest("theme", theme.id, theme.name, theme.words[:_REQUEST_WORDS], theme.examples)
            for theme in fit.themes.themes[first_theme:]
        ]
        names = ask_namer(namer, requests, fit.themes.names[:first_theme])
        fit = fit.replace(themes=replace(fit.themes, names=names))
    return fit


def _automatic(fit: Fit) -> list[str]:
    if fit.themes is None:
        return name_topics(fit.hct)
    return name_topics(fit.hct, fit.themes.contents)
