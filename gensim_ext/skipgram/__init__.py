"""HCT-S: skip-gram with each occurrence's sense vector as a further input."""

from .model import HCTSkipGram

__all__ = ["HCTSkipGram"]
