"""The settings of sense induction. A saved inventory records them, so that updates follow them."""

import warnings
from collections import namedtuple
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from gensim_ext import Bundle, check_float
from gensim_ext.runtime.settings import CheckedSettings, number, one_of, whole

MAX_SENSES = 100

# Format 1's thresholds, which its pickles hold and its users' configs may name.
Rule = namedtuple("Rule", "similarity slope noise gain coherence coverage share focus")
_FORMER_SIMILARITY = 0.5


@dataclass(frozen=True, kw_only=True)
class SenseSettings(CheckedSettings):
    """The options of `SenseInventory.induce`.

    Attributes:
        method: "auto", or the HCT paper's "silhouette".
        granularity: above 1 for more and finer senses, below 1 for fewer and coarser ones.
        min_count: a rarer word is not clustered, and has one sense.
        share: the smallest share of a word's uses that makes a sense.
        max_senses: for a word.
        max_samples: the uses of a word that are clustered.
        num_examples: the sentences kept for each sense of an ambiguous word.
        kept_tokens: how much of the latest text is kept for updates to build on.
    """

    owner: ClassVar[str] = "Sense induction"

    method: Annotated[str, one_of("auto", "silhouette")] = "auto"
    granularity: Annotated[float, number(0.1, 10)] = 1.0
    min_count: Annotated[int, whole(2)] = 20
    share: Annotated[float, number(0)] = 0.05
    max_senses: Annotated[int, whole(1, MAX_SENSES)] = 10
    max_samples: Annotated[int, whole(20, 5000)] = 600
    num_examples: Annotated[int, whole(0, 100)] = 3
    kept_tokens: Annotated[int, whole(0)] = 1_000_000
    random_state: Annotated[int, whole(0, 2**63 - 1)] = 0

    @classmethod
    def from_options(cls, options: dict[str, Any], *, warn: bool = False) -> "SenseSettings":
        """Check a user's options, which may name format 1's thresholds too."""
        own = dict(options)
        former = {
            name: check_float(name, own.pop(name), 0.0)
            for name in Rule._fields
            if name in own and name != "share"
        }
        if "similarity" in former and "granularity" not in own:
            ratio = former.pop("similarity") / _FORMER_SIMILARITY
            own["granularity"] = min(max(ratio**2, 0.1), 10)
        if former and warn:
            warnings.warn(
                f"The senses' setting {', '.join(former)} has no effect. Set granularity instead: "
                "above 1 for finer senses, below 1 for coarser ones.",
                stacklevel=3,
            )
        return cls.of(**own)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "SenseSettings":
        meta, names = bundle.value("settings", dict), {item.name for item in fields(cls)}
        try:
            saved = {**meta.get("rule", {}), **meta}
            return cls(**{name: value for name, value in saved.items() if name in names})
        except (TypeError, ValueError) as error:
            raise bundle.damaged(f"its settings cannot be used ({error})") from error


Settings = SenseSettings  # The name in format 1's pickles.
