"""Themes: named groups of whole documents, in a hierarchy that can be cut at any level."""

from .fitting import ThemeFit
from .model import NO_THEME, Theme, ThemeGroup, ThemeModel

__all__ = ["NO_THEME", "Theme", "ThemeFit", "ThemeGroup", "ThemeModel"]
