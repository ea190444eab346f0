"""Names that load on first use, and the names that old pickles use.

Every `spacy.blank()` imports this module, so it imports next to nothing itself.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any


def lazy_exports(
    package: str, modules: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for a package's {name: its submodule}."""

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{modules[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return load, lambda: list(modules), list(modules)


def pickled_as(former: str, **homes: str) -> None:
    """Let pickles that name the module `former` find each class in the module that has it now."""

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(name)
        return getattr(import_module(homes[name]), name)

    sys.modules[former] = ModuleType(former)
    vars(sys.modules[former])["__getattr__"] = load
