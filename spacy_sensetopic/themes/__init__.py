"""Themes: named groups of whole documents, in a hierarchy that can be cut at any level.

These names read and list themes. `fitting` finds them, and loads the heavy libraries.
"""

from .model import NO_THEME, Theme, ThemeGroup, ThemeModel, read_themes

__all__ = ["NO_THEME", "Theme", "ThemeGroup", "ThemeModel", "read_themes"]
