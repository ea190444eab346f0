"""Each experiment takes a `Workspace` and returns its tables."""
