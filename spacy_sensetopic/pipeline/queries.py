"""The component's methods that show what it has learned."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from spacy.tokens import Token

from gensim_ext import HCTModel

from ..analysis.summary import Summary
from ..corpus import Vocabulary
from ..jtw import JTWModel
from ..senses import Sense, SenseInventory
from .annotation import rank_substitutes
from .state import ComponentState

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class QueryMethods(ComponentState):
    @property
    def hct(self) -> HCTModel:
        return self._fitted()[0].hct

    @property
    def jtw(self) -> JTWModel:
        return self._fitted()[0].jtw

    @property
    def inventory(self) -> SenseInventory:
        """The senses of every word, as any edits show them."""
        return self._fitted()[0].senses

    @property
    def vocabulary(self) -> Vocabulary:
        """The words and phrases that both models share."""
        return self._fitted()[0].vocabulary

    @property
    def summary(self) -> Summary:
        """What the report shows of the training corpus."""
        return self._fitted()[0].summary

    def senses(self, word: str) -> list[Sense]:
        """The senses of a word, in any letter case. A word outside the vocabulary has none."""
        model = self._fitted()[0]
        return model.senses.senses(model.vocabulary.spelling(word))

    def keyed_vectors(self) -> "KeyedVectors":
        """JTW's mean vector for each word."""
        return self.jtw.keyed_vectors()

    def substitutes(
        self, token: Token, candidates: Iterable[str] | None = None, *, topn: int | None = None
    ) -> list[tuple[str, float]]:
        """(word, score) pairs that could replace `token` where it stands, best first.

        They are the vocabulary's ten best, or else all the `candidates` that it has.
        """
        return rank_substitutes(*self._fitted(), token, candidates, topn)
