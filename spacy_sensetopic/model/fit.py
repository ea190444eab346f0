"""`Fit`: all that a model has learned and been told, at one moment."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import Bundle, HCTTopics
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.sharing import shared

from ..analysis.summary import Summary
from ..codes import Codebook
from ..corpus import Vocabulary
from ..edits.log import Edit, EditLog
from ..edits.overlay import Overlays, replay
from ..edits.senses import edited_senses
from ..edits.topics import ShownTopic, shown_topics
from ..encoders import EncoderMismatchError
from ..encoders.identity import EncoderIdentity
from ..senses import Sense, SenseInventory
from ..themes import NO_THEME, Theme, ThemeModel, read_themes
from ..themes.naming import name_topics
from ..themes.space import DocumentSpace
from .attributes import no_themes

if TYPE_CHECKING:
    from gensim_ext import HCTModel

    from ..encoders import Encoder
    from ..jtw import JTWModel

KIND = "sense_topics"
_PARTS = ["vocabulary", "hct", "jtw", "inventory", "summary", "themes", "log", "codebook"]
_PARTS += ["encoder_identity"]
_LABEL_WORDS = 5


class Fit:
    """It never changes: an edit or an update makes a new one, so threads can share it.

    Each part is read from the saved form when it is first used. So listing themes does not wait
    for Gensim, and a new fit answers exactly as it will once it is saved and loaded.

    Attributes:
        identity: tells these topics and vectors from any other fit's or update's.
        ancestors: the identities that it had before its updates.
    """

    def __init__(
        self, saved: Bundle, device: str = "cpu", find_encoder: Callable[[Fit], Any] | None = None
    ) -> None:
        self._saved, self._device, self._find_encoder = saved, device, find_encoder
        self.identity: int = saved.value("identity", int)
        self.ancestors: list[int] = saved.value("ancestors", list)
        self.encoder_config: dict[str, Any] | None = saved.value("encoder", (dict, type(None)))

    @classmethod
    def of(cls, earlier: Fit | None, encoder_config: dict[str, Any] | None, **parts: Any) -> Fit:
        """From the parts that have just been trained, after `earlier` if they are its update."""
        digest = hashlib.blake2b(digest_size=6)
        for array in (parts["hct"].word_topic_counts, parts["jtw"].word_means):
            digest.update(np.ascontiguousarray(array).data)
        meta = {
            "fitted": True,
            "identity": int(digest.hexdigest(), 16),
            "ancestors": [*earlier.ancestors, earlier.identity] if earlier else [],
            "encoder": encoder_config,
        }
        return cls(Bundle(KIND, meta)).replace(log=EditLog(), **parts)

    def replace(self, **parts: Any) -> Fit:
        """The same but for these parts."""
        changed = Fit(self._saved, self._device, self._find_encoder)
        kept = (*_PARTS, "topic_names", "encoder")
        vars(changed).update(
            {name: vars(self)[name] for name in kept if name in vars(self)}, **parts
        )
        return changed

    def with_edits(self, edits: Iterable[Edit]) -> Fit:
        """The same under other edits, or a ValueError if they do not apply to it."""
        edited = self.replace(log=replace(self.log, edits=tuple(edits)))
        _ = edited.overlays
        return edited

    def to_bundle(self) -> Bundle:
        # The log is always written afresh: a migrated one has taught sentences in its public part.
        used = [name for name in _PARTS if name in vars(self) or name == "log"]
        arrays = self._saved.arrays.items()
        kept = {name: array for name, array in arrays if name.partition(".")[0] not in used}
        meta = {name: value for name, value in self._saved.meta.items() if name not in used}
        bundle = Bundle(KIND, meta | {"topic_names": self.topic_names}, kept)
        for name in [name for name in used if getattr(self, name) is not None]:
            options = {"with_models": False} if name == "inventory" else {}
            bundle.add(name, getattr(self, name).to_bundle(**options))
        return bundle

    @cached
    def text(self) -> Bundle:
        """The parts that quote the corpus, as far as it has them."""
        return self.to_bundle().split()[1]

    def checked(self) -> Fit:
        """Read every part now. Each checks itself, but kernels index one by another's ids."""
        words, hct, jtw = self.vocabulary.token2id, self.hct, self.jtw
        if not words == hct.id2word.token2id == jtw.id2word.token2id or (
            self.vocabulary.words != self.inventory.words
        ):
            raise self._saved.damaged("its parts have different vocabularies")
        if not hct.num_topics == jtw.num_topics == self.summary.num_topics == len(self.topic_names):
            raise self._saved.damaged("its parts have different numbers of topics")
        _ = self.themes, self.codebook, self.encoder_identity
        try:
            _ = self.encoder
        except EncoderMismatchError:
            raise
        except Exception:  # The model opens where its encoder cannot run. Each use tries again.
            pass
        try:
            _ = self.overlays
        except ValueError as error:
            raise self._saved.damaged(f"its edits do not fit it ({error})") from error
        return self

    @cached
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.from_bundle(self._saved.part("vocabulary"))

    @cached
    def hct(self) -> HCTModel:
        from gensim_ext import HCTModel

        return shared(HCTModel.from_bundle(self._saved.part("hct"), device=self._device))

    @cached
    def topics(self) -> HCTTopics:
        """What lists the topics, without Gensim."""
        return vars(self).get("hct") or HCTTopics.from_bundle(self._saved.part("hct"))

    def curve(self, name: str) -> list[tuple[int, float]]:
        """The steps and values of HCT's "likelihood", or of a term of JTW's, without the models."""
        if name == "likelihood":
            return self._saved.part("hct").value("trace", list)
        return [(one["step"], one[name]) for one in self._saved.part("jtw").value("history", list)]

    @cached
    def jtw(self) -> JTWModel:
        from ..jtw import JTWModel

        return shared(JTWModel.from_bundle(self._saved.part("jtw"), device=self._device))

    @cached
    def inventory(self) -> SenseInventory:
        """The senses without the edits."""
        saved = self._saved.part("inventory")
        return SenseInventory.from_bundle(saved, lambda: (self.hct, self.jtw))

    @cached
    def summary(self) -> Summary:
        return Summary.from_bundle(self._saved.part("summary"))

    @cached
    def themes(self) -> ThemeModel | None:
        """The themes without the edits, if there are any."""
        if "themes" not in self._saved.meta:
            return None
        sizes = len(self.vocabulary), len(self.topic_names)
        return read_themes(self._saved.part("themes"), *sizes, self._device)

    @cached
    def codebook(self) -> Codebook | None:
        """The user's codes, if there are any."""
        if "codebook" not in self._saved.meta:
            return None
        return Codebook.from_bundle(self._saved.part("codebook"))

    @cached
    def log(self) -> EditLog:
        return EditLog.from_bundle(self._saved.part("log", "edits"))

    @cached
    def topic_names(self) -> list[str]:
        """Without the edits."""
        if "topic_names" not in self._saved.meta:
            return name_topics(self.hct)
        return self._saved.value("topic_names", list)

    @cached
    def encoder_identity(self) -> EncoderIdentity:
        if "encoder_identity" not in self._saved.meta:
            return EncoderIdentity()
        return EncoderIdentity.from_bundle(self._saved.part("encoder_identity"))

    @cached
    def encoder(self) -> Encoder | None:
        """The pretrained encoder that JTW reads, if it was fitted over one."""
        return self._find_encoder(self) if self._find_encoder else None

    @cached
    def id(self) -> str:
        """`identity`, for an edits file: it also changes with the numbers of themes and senses."""
        themes = self.themes and self.themes.theme_of.tolist()
        numbering = (self.identity, themes, self.inventory.num_senses.tolist())
        return hashlib.blake2b(repr(numbering).encode(), digest_size=6).hexdigest()

    @cached
    def index_id(self) -> str:
        """`identity`, for what describes documents: it also changes with new themes, not a cut."""
        centres = b"" if self.themes is None else self.themes.centres.tobytes()
        return f"{self.identity:08x}{zlib.crc32(centres):08x}"

    @property
    def num_themes(self) -> int:
        return 0 if self.themes is None else len(self.themes.names)

    @property
    def theme_model(self) -> ThemeModel:
        if self.themes is None:
            raise no_themes()
        return self.themes

    @cached
    def space(self) -> DocumentSpace:
        """Where search compares documents."""
        return DocumentSpace.of_topics(self.hct) if self.themes is None else self.themes.space

    @cached
    def overlays(self) -> Overlays:
        return replay(self.log, len(self.topic_names), self.num_themes, self.inventory.senses)

    def shown_topics(self, words: int) -> list[ShownTopic]:
        return shown_topics(self.topics, self.overlays.topics, self.topic_names, words)

    @cached
    def topic_labels(self) -> dict[int, ShownTopic]:
        """By number, as results give them. Listing them takes longer than a batch of results."""
        return {topic.id: topic for topic in self.shown_topics(_LABEL_WORDS)}

    @cached
    def shown_themes(self) -> list[Theme]:
        themes, view = self.theme_model, self.overlays.themes
        names = view.named(themes.names)
        return [replace(themes.describe(view.members(n)), name=names[n]) for n in view.ids]

    @cached
    def theme_labels(self) -> list[tuple[int, str]]:
        """Each subtheme's theme and its name as the edits show them, and last those for none."""
        themes, view = self.theme_model, self.overlays.themes
        shown = np.append(view.survivors, NO_THEME)[themes.theme_of].tolist()
        names = [*view.named(themes.names), ""]
        return [(number, names[number]) for number in shown]

    @cached
    def senses(self) -> SenseInventory:
        """The inventory as the edits show it. Every output takes its senses from here."""
        return edited_senses(self.inventory, self.overlays.senses)

    @cached
    def senses_of(self) -> Callable[[int], dict[int, Sense]]:
        """Gives a word id's `senses` by number, and remembers them."""
        senses = self.senses
        return cache(lambda word: {one.number: one for one in senses.senses(senses.words[word])})

    @cached
    def words(self) -> np.ndarray:
        """The vocabulary as UTF-8, with an empty word last for the id -1."""
        return np.array([word.encode() for word in self.vocabulary.words] + [b""], object)
