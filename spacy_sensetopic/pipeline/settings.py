"""Pickled pipelines of earlier releases name these classes, and only their fields are read."""

from types import SimpleNamespace

Settings = ComponentSettings = SimpleNamespace
