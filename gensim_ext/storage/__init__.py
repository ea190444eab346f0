"""Saved models, checkpoints and atomic writes."""

from .bundle import FORMAT_VERSION, MANIFEST, Bundle, ModelFileError, StrPath, check_target

__all__ = ["FORMAT_VERSION", "MANIFEST", "Bundle", "ModelFileError", "StrPath", "check_target"]
