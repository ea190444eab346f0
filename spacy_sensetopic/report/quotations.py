"""Which of the model's quotations a report holds. It shows them all, and they are few."""

import re
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from ..corpus.metadata import OTHER, period
from ..model.fit import Fit
from ..senses import SenseInventory
from ..text.excerpts import Quotation, Source, spread
from ..text.masking import masked
from .comparisons import LABEL, GroupComparison

_SHARE = 0.18  # Of the corpus's words, which stays under a fifth however words are counted.
_SMALL, _LARGE = 20_000, 3_000_000  # Words. A corpus beyond these is quoted as if it had so many.
_TURNS = {"theme": 5, "code": 5, "topic": 1, "sense": 2.5}  # Quotations in each round, for each.
_MOST = 30  # For one of them.
_NAME_LENGTH = 100  # Characters of a label or an id.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|\w+")  # Without spaces, each character counts.


class Wish(NamedTuple):
    """A text that a theme, code, topic or sense would show, with perhaps a span of it marked."""

    owner: Hashable
    text: str
    source: Source | None
    span: tuple[int, ...] = ()


class Quotations:
    """Themes, codes, topics and ambiguous words take turns, until the report has its fill.

    The other words have what is left, since the page also finds their uses in all that it holds.
    `documents` and `words` count what is quoted.
    """

    def __init__(self, fit: Fit, wanted: bool) -> None:
        self._places: dict[tuple[str, Source | None], int] = {}
        self._owned: dict[Hashable, list[list[int]]] = {}
        self.words = 0
        if not wanted:
            return
        senses = fit.senses.unedited
        split = dict(senses.ambiguous_words())
        lists = [*_of_documents(fit), *(("sense", _of_word(senses, word)) for word in split)]
        turns = [(at / _TURNS[kind], one) for kind, own in lists for at, one in enumerate(own)]
        wishes = [wish for _, wish in sorted(turns, key=lambda pair: pair[0])]
        whole = (word for word in senses.words if word not in split)
        others = (wish for word in whole for wish in _of_word(senses, word)[:3])
        room = _SHARE * min(max(fit.summary.words, _SMALL), _LARGE)
        for at, wish in enumerate(chain(wishes, others)):
            size = len(_WORD.findall(wish.text))
            if (wish.text, wish.source) not in self._places:
                if (room := room - size) < 0 and at >= len(wishes):
                    break
                if room < 0:
                    continue
                self._places[wish.text, wish.source] = len(self._places)
                self.words += size
            # JavaScript counts a character beyond the basic plane as two.
            span = [len(wish.text[:end].encode("utf-16-le", "replace")) // 2 for end in wish.span]
            self._owned.setdefault(wish.owner, []).append([self._places[wish[1:3]], *span])

    @property
    def documents(self) -> int:
        """How many are quoted. A quotation of unknown origin counts as one more."""
        return len({source.number if source else text for text, source in self._places})

    def of(self, *owner: Hashable) -> list[list[int]]:
        """Each quotation's place in `content`, with its span if it has one."""
        return self._owned.get(owner, [])

    def content(self, columns: dict[str, GroupComparison]) -> list[dict[str, Any]]:
        places: dict[str, dict[Any, int]] = {
            by: {key: at for at, key in enumerate(one.keys)} for by, one in columns.items()
        }
        name = columns[LABEL].name if LABEL in columns else LABEL

        def entry(text: str, source: Source | None) -> dict[str, Any]:
            if source is None:
                return {"text": masked(text), "source": [], "places": {}}
            label, date = source.label, source.date
            keys = {by: date and period(date, by) for by in places if by != LABEL}
            keys[LABEL] = label and (label if label in places.get(LABEL, ()) else OTHER)
            document = masked(source.id) if source.id else f"Document {source.number + 1:,}"
            facts = [document, label and f"{name}: {label}", date]
            return {
                "text": masked(text),
                "source": [fact[:_NAME_LENGTH] for fact in facts if fact],
                "date": date,
                "places": {by: own.get(keys[by]) for by, own in places.items()},
            }

        return [entry(*key) for key in self._places]


def _of_documents(fit: Fit) -> Iterator[tuple[str, list[Wish]]]:
    excerpts = fit.summary.excerpts

    def wishes(kind: str, number: int, own: list[Quotation]) -> tuple[str, list[Wish]]:
        own = list({one.source: one for one in reversed(own)}.values())[::-1]
        chosen = [own[at] for at in spread([one.source for one in own], _MOST)]
        return kind, [Wish((kind, number), one.text, one.source) for one in chosen]

    for theme in fit.themes.themes if fit.themes else []:
        theme_of, words = fit.theme_model.theme_of, theme.words[:12]
        own = [one for one in excerpts if theme_of[max(one.subtheme, -1)] == theme.id]
        # Its typical documents have many of its words, and few others.
        own.sort(key=lambda one: -sum(w in one.text.lower() for w in words) / (len(one.text) + 200))
        unsourced = [Wish(("theme", theme.id), text, None) for text in theme.examples]
        yield wishes("theme", theme.id, own) if own else ("theme", unsourced)
    for topic in range(len(fit.topic_names)):
        yield wishes("topic", topic, [one for one in excerpts if one.topic == topic])
    if fit.codebook and excerpts:
        margins = fit.codebook.margins([one.text for one in excerpts])
        for code, column in enumerate(margins.T):
            surest = [excerpts[at] for at in (-column).argsort() if column[at] > 0]
            yield wishes("code", code, surest)


def _of_word(senses: SenseInventory, word: str) -> list[Wish]:
    """The examples of all its senses, such that each sense and each period has one early."""
    found = [
        (at, Wish(("sense", word, position), *example))
        for position, sense in enumerate(senses.senses(word, num_examples=_MOST))
        for at, example in enumerate(zip(sense.examples, sense.sources, sense.spans, strict=True))
    ]
    own = [wish for _, wish in sorted(found, key=lambda pair: pair[0])]
    order = spread([one.source for one in own], _MOST, [one.owner for one in own])
    return [own[at] for at in order]
