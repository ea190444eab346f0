"""The `._.` attributes, and what a Doc must store to answer each. The factory imports this."""

from collections.abc import Iterable
from typing import NamedTuple

_EVERY, _POOLED = ("token", "span", "doc"), ("span", "doc")


class Attribute(NamedTuple):
    owners: tuple[str, ...]
    fields: tuple[str, ...]  # Of a block.


ATTRIBUTES = {
    "sense": Attribute(("token",), ("senses",)),
    "sense_name": Attribute(("token",), ("senses", "sense_names")),
    "sense_confidence": Attribute(("token",), ("senses", "sense_confidences")),
    "context_vector": Attribute(_EVERY, ("context_vectors",)),
    "context_vectors": Attribute(_POOLED, ("context_vectors",)),
    "similarity": Attribute(_EVERY, ("context_vectors", "word_vectors")),
    "context_sigma": Attribute(("token",), ("context_sigmas",)),
    "context_topics": Attribute(_EVERY, ("context_topics",)),
    "sense_vector": Attribute(_EVERY, ("sense_vectors", "bag_weights", "document_vector")),
    "sense_vectors": Attribute(_POOLED, ("sense_vectors",)),
    "sense_weight": Attribute(("token",), ("sense_weights",)),
    "topics": Attribute(_EVERY, ("topics", "document_topics")),
    "theme": Attribute(("doc",), ("theme",)),
    "theme_name": Attribute(("doc",), ("theme", "theme_name")),
    "codes": Attribute(("doc",), ("codes",)),
}
ASSIGNS = [f"{owner}._.{name}" for name, found in ATTRIBUTES.items() for owner in found.owners]
# What the `attributes` setting may list. The last two store nothing for each token.
CHOICES = {name: attribute.fields for name, attribute in ATTRIBUTES.items()} | {
    "doc.topics": ("document_topics",),
    "doc.sense_vector": ("document_vector",),
}


def fields_for(attributes: Iterable[str] | None) -> frozenset[str]:
    """The fields that these attributes read. None stands for all of them."""
    names = list(CHOICES if attributes is None else attributes)
    if unknown := [name for name in names if name not in CHOICES]:
        raise ValueError(f"attributes lists {unknown[0]!r}. Choose from {', '.join(CHOICES)}.")
    return frozenset(field for name in names for field in CHOICES[name])


def no_themes() -> ValueError:
    """The error for asking about themes where there are none."""
    return ValueError(
        "This model was saved without themes. Add them with "
        "pipe.fit_themes(texts) or `sensetopic themes MODEL --fit INPUT --save`, which keep its "
        "topics and senses, or fit it again."
    )
