"""The settings of sense induction. A saved inventory records them, so that updates follow them."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple

from gensim_ext import Bundle, check_choice, check_float, check_int

METHODS = ("auto", "silhouette")
MAX_SENSES = 100
# An encoder's vectors carry the word itself, which all its senses share.
_ENCODER_SIMILARITY = 0.65


class SplitRule(NamedTuple):
    """When a cluster of contexts counts as a sense. A tuple of floats, so kernels can take it.

    Coherence is the mean cosine between two different contexts of a cluster. Similarity is the
    cosine between two clusters' centres, corrected for sampling noise. The gain of a split is how
    much it adds to the contexts' summed cosine with their centres.

    Attributes:
        similarity: clusters more similar than this are one sense...
        slope: ...plus this much for each unit of gain a context, so a wide gap can outweigh it.
        noise: the gain that splitting finds by chance, whatever the sample's size.
        gain: the least gain a context, beyond that.
        coherence: a cluster below this is general use rather than a subject of its own.
        coverage: the share of the contexts that must lie in coherent clusters.
        share: the smallest share of the contexts that makes a sense.
        focus: with three senses or more, the least sum of their mean coherence and the word's.
    """

    similarity: float = 0.5
    slope: float = 2.0
    noise: float = 5.0
    gain: float = 0.0125
    coherence: float = 0.15
    coverage: float = 0.6
    share: float = 0.05
    focus: float = 0.27


@dataclass(frozen=True)
class SenseSettings:
    """The options of `SenseInventory.induce`.

    Attributes:
        method: "auto", or the HCT paper's "silhouette".
        min_count: a rarer word is not clustered, and has one sense.
        max_senses: for a word.
        max_samples: the occurrences of a word that are clustered.
        num_examples: the sentences kept for each sense of an ambiguous word.
    """

    method: str = "auto"
    min_count: int = 20
    max_senses: int = 10
    max_samples: int = 600
    num_examples: int = 3
    random_state: int = 0
    rule: SplitRule = field(default_factory=SplitRule)

    @classmethod
    def of(
        cls, random_state: int, options: dict[str, Any], over_encoder: bool = False
    ) -> "SenseSettings":
        """Check a user's options, which may name the fields of `SplitRule` too."""
        own = [item.name for item in fields(cls) if item.name not in ("random_state", "rule")]
        for name in options:
            check_choice("A setting of the senses", name, [*own, *SplitRule._fields])
        rule = SplitRule(similarity=_ENCODER_SIMILARITY) if over_encoder else SplitRule()
        rule = rule._replace(
            **{name: options[name] for name in SplitRule._fields if name in options}
        )
        chosen = {name: options[name] for name in own if name in options}
        return cls(**chosen, random_state=random_state, rule=rule)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        limits = {
            "min_count": (2, None),
            "max_senses": (1, MAX_SENSES),
            "max_samples": (20, 5000),
            "num_examples": (0, 100),
            "random_state": (0, 2**63 - 1),
        }
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, check_int(name, getattr(self, name), low, high))
        values = (check_float(name, value, 0.0) for name, value in self.rule._asdict().items())
        object.__setattr__(self, "rule", SplitRule(*values))

    def to_meta(self) -> dict[str, Any]:
        return {**asdict(self), "rule": self.rule._asdict()}

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "SenseSettings":
        meta = bundle.value("settings", dict)
        try:
            rule = SplitRule(*(meta["rule"][name] for name in SplitRule._fields))
            values = {item.name: meta[item.name] for item in fields(cls)}
            return cls(**{**values, "rule": rule})
        except (KeyError, TypeError, ValueError) as error:
            raise bundle.damaged(f"its settings cannot be used ({error})") from error


Settings = SenseSettings  # The name in format 1's pickles.


Rule = SplitRule  # The name in format 1's pickles.
