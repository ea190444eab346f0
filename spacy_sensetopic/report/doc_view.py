"""A displaCy view of an annotated Doc."""

from collections import Counter
from html import escape
from typing import Any

from spacy.displacy.render import EntityRenderer
from spacy.tokens import Doc, Span, Token

from gensim_ext import check_choice

from .page import colour

_MARK = (
    '<mark class="entity" title="{title}" style="background: {fill}; color: inherit; padding: '
    '0.25em 0.4em; border-radius: 0.35em; white-space: nowrap">{text}<span style="font-size: '
    '0.75em; font-weight: bold; margin-inline-start: 0.4em">{label}</span></mark>'
)
_LEGEND_TOPICS = 10


class Markup(str):
    """HTML, which a notebook draws when it is a cell's result."""

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading the text between two dollar signs as TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self}</div>'


def render_doc(pipe: Any, doc: Doc | Span, *, by: str = "sense") -> Markup:
    """Colour a Doc that `pipe` has annotated.

    By "sense", it marks the words that have several, with the name and confidence on hover. By
    "topic", it marks every word of the vocabulary with its likeliest topic, and lists the most
    frequent ones below.
    """
    check_choice("by", by, ("sense", "topic"))
    if not isinstance(doc, Doc | Span):
        raise TypeError(f"doc is a {type(doc).__name__}; expected a Doc or Span. Pass nlp(text).")
    prefix = pipe.settings.prefix
    known = [token for token in doc if token._.get(prefix + "sense")]
    marks, legend = [], ""
    if by == "sense":
        for token in known:
            word, _, number = token._.get(prefix + "sense").rpartition("#")
            senses = {sense.number: sense for sense in pipe.senses(word)}
            if len(senses) > 1 and (sense := senses.get(int(number))):
                confidence = token._.get(prefix + "sense_confidence")
                title = f"{sense.label}: {sense.name}, with confidence {confidence:.0%}"
                marks.append(_mark(token, f"#{number}", _tint(sense.number), title))
    else:
        names, view = pipe.topic_names, pipe.topic_view
        found = [int(view.largest(token._.get(prefix + "topics"))) for token in known]
        # Colours go by frequency in this text, since there may be more topics than colours.
        ranked = [topic for topic, _ in Counter(found).most_common() if topic >= 0]
        fills = {topic: _tint(rank) for rank, topic in enumerate(ranked[:_LEGEND_TOPICS])}
        for token, topic in zip(known, found, strict=True):
            if topic >= 0:
                marks.append(_mark(token, str(topic), fills.get(topic, "#8882"), names[topic]))
        legend = " ".join(
            _MARK.format(title="", fill=fill, text=escape(names[topic]), label=topic)
            for topic, fill in fills.items()
        )
        legend = f'<div style="line-height: 2.2; font-size: 0.85em; margin-top: 1em">{legend}</div>'
    shift = doc.start_char if isinstance(doc, Span) else 0
    spans = [mark | {"start": mark["start"] - shift, "end": mark["end"] - shift} for mark in marks]
    settings = {"direction": doc.vocab.writing_system.get("direction", "ltr")}
    parsed = {"text": doc.text, "ents": spans, "settings": settings}
    return Markup(EntityRenderer({"template": _MARK}).render([parsed]).strip() + legend)


def _mark(token: Token, label: str, fill: str, title: str) -> dict[str, Any]:
    # displaCy escapes the text, and nothing else that goes into its template.
    params = {"fill": fill, "title": escape(title)}
    return {"start": token.idx, "end": token.idx + len(token), "label": label, "params": params}


def _tint(number: int) -> str:
    return colour(number) + "40"
