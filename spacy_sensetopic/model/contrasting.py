"""Compares the groups of some texts, or of the training documents that a summary keeps."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from gensim_ext import progress

from ..analysis.contrast import DocumentProfiles, check_text_count, contrast_profiles, plan_designs
from ..analysis.contrast_groups import are_columns
from ..analysis.sample import UNKNOWN
from ..senses import Sense
from .fit import Fit

if TYPE_CHECKING:
    from spacy.tokens import Doc


def contrast(
    fit: Fit, texts: Iterable[str | Doc], docs: Iterable[Doc], groups: Any, **options: Any
) -> Any:
    """Find the topics, themes, codes and senses that differ between groups, as a `Contrast`.

    groups: a value for each text; None or NaN leaves it out. A dict of such columns, or a data
        frame, gives a dict of contrasts from one reading of the texts.
    adjust: a column, or several, in which the groups are made alike.
    where: True or False for each text, to keep it or leave it out.
    period: for dates, "day", "week", "month", "quarter", "year", "decade" or "auto".
    cuts: numbers or dates at which to divide `groups` into bins. Each starts a bin. A dict
        gives them by column, those of `adjust` included.
    unit: a value for each text. Those that share one, such as a speech's paragraphs, count as
        less evidence. Without it, so do neighbouring texts that resemble each other.
    """
    from .results import profiles

    designs = plan_designs(groups, **options)
    if isinstance(texts, Sized):
        check_text_count(len(texts), designs[0])
    with progress(docs, total=len(designs[0].units), description="Annotating", unit="doc") as docs:
        read = profiles(fit, docs)
    found = {design.column: contrast_profiles(read, design) for design in designs}
    return found if are_columns(groups) else found[designs[0].column]


def sample_profiles(fit: Fit, with_senses: bool) -> DocumentProfiles:
    """The summary's rows under the edits. The hidden topics and themes come last."""
    sample, topics, themes = fit.summary.sample, fit.overlays.topics, fit.overlays.themes
    ids = {"topics": topics.ids + topics.hidden, "themes": themes.ids + themes.hidden}
    ids["codes"] = list(range(sample.codes.shape[1]))
    theta = topics.pool(sample.text.topics, ids["topics"])
    topic_of = {one: first for first in ids["topics"] for one in topics.members(first)}
    theme_of = {one: first for first in ids["themes"] for one in themes.members(first)}
    main = np.array([*map(topic_of.get, topics.numbers), UNKNOWN, -1])[sample.main_topics]
    if sample.private and len(ids["topics"]) < len(topics.numbers):  # A merged one may now lead.
        main = np.where(main < 0, main, np.array(ids["topics"])[theta.argmax(axis=1)])
    unedited = fit.themes.theme_of.tolist() if fit.themes else []
    shown = [theme_of.get(one, -1) for one in unedited]
    # A row that counts for the themes alone has no θ, so its theme's stands in for its subject.
    outside, typical = (main == UNKNOWN)[:, None], np.zeros((len(shown) + 2, len(topics.numbers)))
    typical[:-2] = fit.themes.topic_shares[unedited] if fit.themes else 0
    uses, senses = _uses(fit, sample.text.uses[: None if with_senses else 0])
    return DocumentProfiles(
        names={kind: dict.fromkeys(own, "") for kind, own in ids.items()},
        hidden={"topics": topics.hidden, "themes": themes.hidden},
        topics=theta,
        main_topics=main,
        theta=np.where(outside, typical[sample.subthemes], sample.text.topics),
        themes=np.array([*shown, UNKNOWN, -1])[sample.subthemes],
        uses=uses,
        senses=senses,
        **{name: getattr(sample, name) for name in ("codes", "sizes", "copies", "weights")},
    )


def _uses(fit: Fit, uses: np.ndarray) -> tuple[sparse.csr_array, list[Sense]]:
    """How often each row of the sample uses each shown sense, and those senses."""
    columns, senses, order = np.full(len(uses), -1), list[Sense](), np.argsort(uses[:, 1])
    words, starts = np.unique(uses[order, 1], return_index=True)
    for word_id, rows in zip(words.tolist(), np.split(order, starts)[1:], strict=True):
        word = fit.vocabulary.words[word_id]
        shown, overlay = fit.senses.senses(word, num_examples=0), fit.overlays.senses.get(word)
        numbers = overlay.survivors[overlay.numbers] if overlay else np.arange(len(shown))
        # Counts from before a word gained a sense would make that sense seem new in later texts.
        own = rows[uses[rows, 2] == len(numbers)]
        if len(shown) > 1:
            places = np.searchsorted([sense.number for sense in shown], numbers)
            columns[own] = len(senses) + places[uses[own, 3]]
            senses += shown
    uses, shape = uses[columns >= 0], (len(fit.summary.sample.weights), len(senses))
    return sparse.csr_array((uses[:, 4], (uses[:, 0], columns[columns >= 0])), shape), senses
