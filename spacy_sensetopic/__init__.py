"""Topics, word senses and contextual vectors for spaCy.

Every `spacy.blank()` imports this package through its entry point, so the public names load on
first use.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "JTWModel": "jtw",
    "SenseTopics": "pipeline.component",
    "TokenStore": "corpus",
    "register_extensions": "pipeline.extensions",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
