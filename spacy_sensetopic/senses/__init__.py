"""Word senses induced from unlabelled text."""

from gensim_ext.runtime.imports import pickled_as

from ..migrate import PICKLED_SENSE_CLASSES, Pickled
from . import advice, settings
from .advice import TooLittleTextWarning
from .inventory import SenseInventory
from .records import Example, Portrait, Sense

__all__ = ["Example", "Portrait", "Sense", "SenseInventory", "TooLittleTextWarning"]

for _module in (
    "space",
    "bridge",
    "window",
    "landmarks",
    "features",
    "table",
    "portraits",
    "evidence",
):
    pickled_as(f"{__name__}.{_module}", **dict.fromkeys(PICKLED_SENSE_CLASSES, Pickled.__module__))
for _present in (advice, settings):
    vars(_present).update(dict.fromkeys(("Settings", "Rule", "Grounding"), Pickled))
