"""Everything that one fit learns. It never changes: an update makes a new one."""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gensim_ext import Bundle, HCTModel

from ..analysis.summary import Summary
from ..corpus import Vocabulary
from ..edits.log import Edit, EditLog
from ..edits.overlay import Overlays, replay
from ..edits.senses import EditedSenses
from ..encoders.identity import EncoderIdentity
from ..jtw import JTWModel
from ..senses import SenseInventory
from ..themes import NO_THEME, Theme, ThemeModel
from ..themes.naming import name_topics
from ..themes.space import DocumentSpace
from ..themes.terms import read_strings
from .attributes import no_themes

KIND = "sense_topics"


@dataclass(frozen=True, eq=False)
class FittedModel:
    vocabulary: Vocabulary
    hct: HCTModel
    jtw: JTWModel
    inventory: SenseInventory
    summary: Summary
    encoder_config: dict[str, Any] | None = None
    encoder_identity: EncoderIdentity | None = None
    log: EditLog = field(default_factory=EditLog, kw_only=True)  # The rest is unedited.
    themes: ThemeModel | None = field(default=None, kw_only=True)  # Format 1 has neither of these.
    saved_topic_names: list[str] | None = field(default=None, kw_only=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An inventory in a pickle of format 1 does not know the models that it reads."""
        vars(self).update(state)
        self.inventory.use_models(self.hct, self.jtw)

    @cached_property
    def id(self) -> str:
        """Differs between models whose topic, theme or sense numbers mean different things."""
        themes = self.themes and self.themes.theme_of.tolist()
        numbering = (self.identity, themes, self.inventory.num_senses.tolist())
        return hashlib.blake2b(repr(numbering).encode(), digest_size=6).hexdigest()

    @property
    def num_themes(self) -> int:
        return 0 if self.themes is None else len(self.themes.names)

    @property
    def theme_model(self) -> ThemeModel:
        if self.themes is None:
            raise no_themes()
        return self.themes

    @cached_property
    def space(self) -> DocumentSpace:
        """Where search compares documents."""
        return DocumentSpace.of_topics(self.hct) if self.themes is None else self.themes.space

    @cached_property
    def index_id(self) -> str:
        """Differs between models that would index a text differently, but not by edits or cuts."""
        centres = b"" if self.themes is None else self.themes.centres.tobytes()
        return f"{self.identity:08x}{zlib.crc32(centres):08x}"

    @cached_property
    def topic_names(self) -> list[str]:
        return self.saved_topic_names or name_topics(self.hct)

    @cached_property
    def shown_themes(self) -> list[Theme]:
        themes, view = self.theme_model, self.overlays.themes
        names = view.named(themes.names)
        return [replace(themes.describe(view.members(n)), name=names[n]) for n in view.ids]

    @cached_property
    def theme_labels(self) -> list[tuple[int, str]]:
        """Each subtheme's theme and its name as the edits show them, and last those for none."""
        themes, view = self.theme_model, self.overlays.themes
        shown = np.append(view.survivors, NO_THEME)[themes.theme_of].tolist()
        names = [*view.named(themes.names), ""]
        return [(number, names[number]) for number in shown]

    @cached_property
    def overlays(self) -> Overlays:
        return replay(self.log, self.hct.num_topics, self.num_themes, self.inventory.senses)

    @cached_property
    def senses(self) -> Any:
        """The inventory as the edits show it. Every output takes its senses from here."""
        edited = self.overlays.senses
        return EditedSenses(self.inventory, edited) if edited else self.inventory

    def with_edits(self, edits: Iterable[Edit]) -> "FittedModel":
        """The same fit under other edits, or a ValueError if they do not apply to it."""
        edited = replace(self, log=replace(self.log, edits=tuple(edits)))
        _ = edited.overlays
        return edited

    @cached_property
    def identity(self) -> int:
        """Tells this model's annotations from another's."""
        return zlib.crc32(np.ascontiguousarray(self.hct.word_topic_counts).data)

    @cached_property
    def words(self) -> np.ndarray:
        """The vocabulary as UTF-8, with an empty word last for the id -1."""
        return np.array([word.encode() for word in self.vocabulary.words] + [b""], object)

    def to_bundle(self) -> Bundle:
        bundle = Bundle(KIND, {"fitted": True, "encoder": self.encoder_config})
        for name in ("vocabulary", "hct", "jtw", "summary", "log"):
            bundle.add(name, getattr(self, name).to_bundle())
        bundle.add("inventory", self.inventory.to_bundle(with_models=False))
        if self.themes is not None:
            bundle.add("themes", self.themes.to_bundle())
        bundle.meta["topic_names"] = self.topic_names
        if self.encoder_identity is not None:
            self.encoder_identity.add_to(bundle)
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: str) -> "FittedModel":
        vocabulary = Vocabulary.from_bundle(bundle.part("vocabulary", "vocabulary"))
        hct = HCTModel.from_bundle(bundle.part("hct", "hct"), device=device)
        jtw = JTWModel.from_bundle(bundle.part("jtw", "jtw"), device=device)
        inventory = SenseInventory.from_bundle(bundle.part("inventory", "senses"), (hct, jtw))
        summary = Summary.from_bundle(bundle.part("summary", "summary"))
        # Each part has checked itself, but kernels also index one part's arrays by another's ids.
        if not (vocabulary.token2id == hct.id2word.token2id == jtw.id2word.token2id) or (
            vocabulary.words != inventory.words
        ):
            raise bundle.damaged("its parts have different vocabularies")
        if not hct.num_topics == jtw.num_topics == summary.num_topics:
            raise bundle.damaged("its parts have different numbers of topics")
        themes, names = None, None
        if "topic_names" in bundle.meta:
            names = read_strings(bundle, "topic_names", hct.num_topics)
        if "themes" in bundle.meta:
            sizes = len(vocabulary), hct.num_topics
            themes = ThemeModel.from_bundle(bundle.part("themes", "themes"), *sizes, device)
        encoder = bundle.value("encoder", (dict, type(None))), EncoderIdentity.read_from(bundle)
        try:
            log = EditLog.read_from(bundle)
            model = cls(vocabulary, hct, jtw, inventory, summary, *encoder, log=log)
            return replace(model, themes=themes, saved_topic_names=names).with_edits(log.edits)
        except ValueError as error:
            raise bundle.damaged(f"its edits do not fit it ({error})") from error
