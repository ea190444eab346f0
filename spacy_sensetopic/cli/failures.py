"""What a user is told when a command fails."""

import re

from gensim_ext.storage.atomic import DISK_FULL

# Raised on purpose, with the cause and the remedy in the message.
_EXPECTED = (
    ValueError,
    TypeError,
    OSError,
    MemoryError,
    ImportError,
    FloatingPointError,
    RuntimeError,
)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        where = f" while writing {error.filename}" if error.filename else ""
        return (
            f"the disk is full{where} ({error.strerror}). Free some space, or choose an output on "
            "another disk; TMPDIR sets the place of temporary files."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    # Ours say what is too large. Python's say nothing, and NumPy's only an array's shape.
    if isinstance(error, MemoryError) and (not str(error) or "numpy" in type(error).__module__):
        return "out of memory. Use fewer topics, a smaller --max-vocab or shorter documents."
    if isinstance(error, _EXPECTED):
        # spaCy follows a setting of the wrong type with a dump of all the others.
        message = re.split(r"\s*\{'nlp': <", str(error))[0].replace(" at root:", ":").strip()
        return re.sub(r"is not <class '(\w+)'>", r"is not of the type \1", message)
    return f"{str(error).strip()} ({type(error).__name__}; SENSETOPIC_DEBUG=1 shows where)"
