"""The HTML report, its charts one by one, and a displaCy view of a Doc.

The names load on first use, since only the view of a Doc needs spaCy.
"""

from gensim_ext.runtime.imports import lazy_exports

_EXPORTS = {
    "plot_sense_topics": "plots",
    "plot_sense_weights": "plots",
    "plot_senses": "plots",
    "plot_shares_by_label": "plots",
    "plot_shares_over_time": "plots",
    "plot_theme_map": "plots",
    "plot_topic_map": "plots",
    "plot_topic_words": "plots",
    "plot_training": "plots",
    "render_doc": "doc_view",
    "write_report": "content",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
