"""Word senses induced from unlabelled text."""

from .inventory import SenseInventory
from .records import Example, Portrait, Sense

__all__ = ["Example", "Portrait", "Sense", "SenseInventory"]
