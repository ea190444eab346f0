"""Other themes for a fit, which leave its topics, senses and vectors as they are."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..corpus.metadata import read_metadata
from ..themes.naming import Namer
from .fit import Fit
from .names import with_names, with_names_from

if TYPE_CHECKING:
    from .reading import Texts
    from .stages import Stages


def cut_themes(fit: Fit, num_themes: int, namer: Namer | None) -> Fit:
    themes = fit.theme_model.cut(num_themes)
    if themes is fit.themes:
        return fit
    return with_names_from(_without_theme_edits(fit).replace(themes=themes), namer, topics=False)


def refit_themes(fit: Fit, stages: Stages, texts: Texts) -> Fit:
    from ..themes.fitting import subthemes_of
    from .stages import remembering

    front_end = stages.sentence_encoder()
    training, kept = stages.words(texts, grow=False)
    metadata = read_metadata(stages.metadata, kept if stages.settings.distinct else None)
    with remembering(front_end):
        themes = stages.themes(training, fit.hct, front_end=front_end)
        locate = partial(subthemes_of, themes, training)
        summary = fit.summary.with_themes(training, metadata, locate)
    fit = _without_theme_edits(fit).replace(themes=themes, summary=summary)
    return with_names(fit, stages.settings.namer)


def _without_theme_edits(fit: Fit) -> Fit:
    kept = [edit for edit in fit.log.edits if edit.noun != "theme"]
    if len(kept) < len(fit.log.edits):
        warnings.warn(
            "The themes are numbered anew, so their edits are dropped. Those of topics and senses "
            "stay. Choose the number of themes first, and edit them afterwards.",
            stacklevel=4,
        )
    # An edits file from before an update speaks of the old numbers too.
    return fit.replace(log=replace(fit.log, edits=tuple(kept), earlier_ids=()))
