"""Word senses induced from unlabelled text."""

from gensim_ext.runtime.imports import keep_former_names

from .advice import TooLittleTextWarning
from .inventory import SenseInventory
from .records import Example, Portrait, Sense

__all__ = ["Example", "Portrait", "Sense", "SenseInventory", "TooLittleTextWarning"]

keep_former_names(__name__, {"bridge": "landmarks", "space": "window"})
