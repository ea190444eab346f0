"""Saved models, checkpoints, atomic writes and temporary folders."""
