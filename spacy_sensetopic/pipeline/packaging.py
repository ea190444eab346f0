"""Tells `spacy package` of the libraries that a model needs but does not import by itself."""

import re

from spacy.language import Language

from ..model.fit import Fit

_LIBRARIES = {"sensetopic.HFEncoder.v1": "transformers", "sensetopic.ElmoEncoder.v1": "h5py"}


def declare_requirements(nlp: Language, fit: Fit) -> None:
    """Add those of the fit's encoders to the pipeline's meta. A teacher is needed only to fit."""
    sentences = fit.themes and fit.themes.space.encoder
    for config in (fit.encoder_config, sentences and sentences.config):
        if config and (library := _LIBRARIES.get(config.get("@misc", ""))):
            listed = nlp.meta.setdefault("requirements", [])
            if not any(re.match(rf"{library}\b", line) for line in listed):
                listed.append(library)
