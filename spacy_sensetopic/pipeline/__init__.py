"""The `sense_topics` component. This module stays empty, since every `spacy.blank()` loads it."""
