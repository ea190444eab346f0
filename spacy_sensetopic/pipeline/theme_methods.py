"""The component's methods for themes and names."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..analysis.sample import NO_THEMES
from ..corpus import TrainingCorpus
from ..themes import Theme, ThemeGroup, ThemeModel
from ..themes.naming import Namer
from .model import FittedModel
from .state import ComponentState
from .theme_stage import load_sentence_encoder, theme_fit, with_names_from, with_themes
from .words import Texts, read_words

if TYPE_CHECKING:
    from .component import SenseTopics


class ThemeMethods(ComponentState):
    @property
    def themes(self) -> list[Theme]:
        """The themes as edited, in the order of their ids."""
        return list(self._fitted()[0].shown_themes)

    @property
    def topic_names(self) -> list[str]:
        """K names, as edited. A topic that was merged into another has that one's."""
        model = self._fitted()[0]
        return model.overlays.topics.named(model.topic_names)

    @property
    def theme_model(self) -> ThemeModel:
        """The unedited themes, with their hierarchy and the map of documents."""
        return self._fitted()[0].theme_model

    @property
    def theme_tree(self) -> Theme | ThemeGroup:
        """The hierarchy above `themes`. Each theme's `topics` are the level below it."""
        model = self._fitted()[0]
        return model.theme_model.hierarchy(model.shown_themes)

    def set_num_themes(self, num_themes: int) -> Self:
        """Cut the hierarchy into this many themes, without a fit. They get new ids and names."""
        model, encoder = self._fitted()
        themes = model.theme_model.cut(num_themes)
        if themes is not model.themes:
            model = replace(_without_theme_edits(model), themes=themes)
            self._state = with_names_from(model, self.settings.namer, topics=False), encoder
        return self

    def name_with(self, namer: Namer) -> Self:
        """Take the names of topics and themes from a function, as the setting `namer` does."""
        model, encoder = self._fitted()
        self._state = with_names_from(model, namer), encoder
        return self

    def fit_themes(self: "SenseTopics", texts: Texts, **settings: Any) -> "SenseTopics":  # type: ignore[misc]
        """Find the themes of these texts afresh, and leave topics, senses and vectors as they are.

        This adds themes to a model that was saved without. `settings` replace the component's for
        this call, as in `num_themes=12` or `sentence_encoder=name`.
        """
        model = self._fitted()[0]
        job = replace(
            self._job(None, None, None, None, None), settings=replace(self.settings, **settings)
        )
        front_end = load_sentence_encoder(job.settings)
        training = TrainingCorpus(read_words(job, texts, model.vocabulary)[0], model.vocabulary)
        if not len(training.corpus.tokens):
            raise ValueError(
                f"The {len(training.store):,} documents hold no word of the model's vocabulary. "
                "Pass the texts that it was fitted on, or others like them."
            )
        themes = theme_fit(job.settings, job.nlp, training, model.hct).fit(
            job.settings.num_themes, front_end
        )
        model = _without_subthemes(_without_theme_edits(model))
        self._adopt(with_themes(model, themes, job.settings.namer).to_bundle(), loaded=True)
        return self


def _without_theme_edits(model: FittedModel) -> FittedModel:
    kept = [edit for edit in model.log.edits if edit.noun != "theme"]
    if len(kept) < len(model.log.edits):
        warnings.warn(
            "The themes are numbered anew, so their edits are dropped. Those of topics and senses "
            "stay. Choose the number of themes first, and edit them afterwards.",
            stacklevel=3,
        )
    # An edits file from before an update speaks of the old numbers too.
    return replace(model, log=replace(model.log, edits=tuple(kept), earlier_ids=()))


def _without_subthemes(model: FittedModel) -> FittedModel:
    """The summary's documents were placed in subthemes that are about to go."""
    summary = model.summary
    sample = replace(summary.sample, subthemes=np.full_like(summary.sample.subthemes, NO_THEMES))
    excerpts = [[one._replace(subtheme=NO_THEMES) for one in own] for own in summary.excerpts]
    return replace(model, summary=replace(summary, sample=sample, excerpts=excerpts))
