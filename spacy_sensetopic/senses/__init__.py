"""Word senses induced from unlabelled text."""

from ..migrate import admit_pickled_inventories
from . import advice, settings
from .advice import TooLittleTextWarning
from .inventory import SenseInventory
from .records import Example, Portrait, Sense

__all__ = ["Example", "Portrait", "Sense", "SenseInventory", "TooLittleTextWarning"]

EditedSenses = SenseInventory  # As pickles of format 2 name it.
admit_pickled_inventories(advice, settings)
