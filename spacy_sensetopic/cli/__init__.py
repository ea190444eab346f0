"""The `sensetopic` command. Each command imports its heavy libraries only when it runs."""

from .app import main

__all__ = ["main"]
