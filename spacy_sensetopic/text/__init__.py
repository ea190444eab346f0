"""What quotes the corpus. It is kept apart from the model, so that the model can be shared."""

MISSING = (
    "The model's text is not loaded, so it has nothing to quote. Commands find it in the folder "
    "DIR.text beside the model DIR, and in Python pipe.load_text(path) reads it. A model that was "
    "fitted without examples has none."
)
