"""Lemmas without a trained pipeline."""

from importlib.util import find_spec

from spacy.language import Language
from spacy.lookups import load_lookups

_REMEDY = "use a pipeline that has lemmas, such as --base en_core_web_sm"


def add_lookup_lemmatizer(nlp: Language) -> None:
    """Append spaCy's lemmatizer that looks each token up in its language's table."""
    if find_spec("spacy_lookups_data") is None:
        raise ValueError(
            "Lemmas need spaCy's tables, which are not installed. Run "
            f"`pip install spacy-lookups-data`, or {_REMEDY}."
        )
    lookups = load_lookups(nlp.lang or "xx", ["lemma_lookup"], strict=False)
    if not lookups.has_table("lemma_lookup") or not len(lookups.get_table("lemma_lookup")):
        raise ValueError(f"spaCy has no table of lemmas for {nlp.lang!r}. Instead, {_REMEDY}.")
    nlp.add_pipe("lemmatizer", config={"mode": "lookup"}).initialize(lookups=lookups)  # type: ignore[attr-defined]
