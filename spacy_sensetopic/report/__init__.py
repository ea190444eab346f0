"""The HTML report, its plots, and a displaCy view."""
