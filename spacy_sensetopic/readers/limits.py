"""How much one input may ask for. Each limit lies well above real use."""

import re

# The longest novels have under ten million characters.
MAX_DOCUMENT_CHARACTERS = 10_000_000
# spaCy strips one sign at a time from the ends of a run, and searches the rest again each time:
# 1,000 exclamation marks take a tenth of a second, and 20,000 take most of a minute.
MAX_RUN_SIGNS = 1_000
# So a long run may have fewer signs at its ends: their number times its length, about a second.
MAX_RUN_WORK = 2_000_000
# Longer than any address that a browser takes. Scripts that have no spaces are not counted.
MAX_RUN_CHARACTERS = 100_000
# A row of a table has other cells beside its document.
MAX_ROW_CHARACTERS = MAX_DOCUMENT_CHARACTERS + 1_000_000
# JSON may spell every character with six.
MAX_JSON_LINE_CHARACTERS = 6 * MAX_DOCUMENT_CHARACTERS
# Exports nest a dozen brackets at most, and Python's own stack ends at about a thousand.
MAX_NESTING = 100
# Text packs to between a third and a fiftieth. A small file is free to pack better.
MAX_PACKING = 200
FREE_UNPACKED_BYTES = 250_000_000

_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_LONG_RUN = re.compile(rf"(?<![^\s{_UNSPACED}])[^\s{_UNSPACED}]{{{MAX_RUN_SIGNS + 1},}}")
_SIGNS = re.compile(rf"(?<![^\w\s])(?<!_)(?:[^\w\s]|_){{{MAX_RUN_SIGNS + 1},}}")
_WORD_PART = re.compile(r"[^\W_]{4}(?:.*[^\W_]{4})?")  # Longer than affixes such as 's or US$.


def size_problem(text: str) -> str | None:
    """Why `text` cannot be one document, with the remedy; None if it can."""
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        return (
            f"the document has more than {MAX_DOCUMENT_CHARACTERS:,} characters, which is the "
            "limit. Split it into shorter documents"
        )
    step = MAX_RUN_SIGNS // 2  # A long run would fill one of these stretches.
    if all(" " in text[end - step : end] for end in range(step, len(text) + 1, step)):
        return None
    for run in _LONG_RUN.findall(text):
        ends = len(re.findall(r"[\W_]", _WORD_PART.sub("", run)))
        if signs := _SIGNS.search(run):
            run, what, limit = signs.group(), "signs", MAX_RUN_SIGNS
        else:
            what, limit = "characters", min(MAX_RUN_CHARACTERS, MAX_RUN_WORK // max(1, ends))
        if len(run) > limit:
            return (
                f"{len(run):,} {what} follow each other without a space ({run[:20]!r}...), and "
                f"the limit for such a run is {limit:,}. Shorten or remove them"
            )
    return None
