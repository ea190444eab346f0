"""The HTML report, its plots as Plotly figures, and a displaCy view of a Doc.

Every model that loads imports this package for its summary, so the names load on first use.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "plot_sense_topics": "plots",
    "plot_sense_weights": "plots",
    "plot_senses": "plots",
    "plot_shares_by_label": "plots",
    "plot_shares_over_time": "plots",
    "plot_topic_map": "plots",
    "plot_topic_words": "plots",
    "plot_training": "plots",
    "render_doc": "doc_view",
    "write_report": "page",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
