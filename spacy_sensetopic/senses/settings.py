"""The settings of sense induction. A saved inventory records them, so that updates follow them."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from gensim_ext.runtime.settings import CheckedSettings, number, one_of, whole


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
        num_examples: the sentences shown for each sense of an ambiguous word.
        kept_tokens: how much of the latest text is kept for updates to build on.
        teacher_tokens: how much of the text a teacher reads, at most.
    """

    owner: ClassVar[str] = "Sense induction"

    method: Annotated[str, one_of("auto", "silhouette")] = "auto"
    granularity: Annotated[float, number(0.1, 10)] = 1.0
    min_count: Annotated[int, whole(2)] = 20
    share: Annotated[float, number(0)] = 0.05
    max_senses: Annotated[int, whole(1, 100)] = 10
    max_samples: Annotated[int, whole(20, 5000)] = 600
    num_examples: Annotated[int, whole(0, 100)] = 3
    kept_tokens: Annotated[int, whole(0)] = 1_000_000
    teacher_tokens: Annotated[int, whole(1)] = 1_000_000
    random_state: Annotated[int, whole(0, 2**63 - 1)] = 0
