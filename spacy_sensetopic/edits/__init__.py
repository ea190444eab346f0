"""A user's corrections of a model, and how they change what it shows."""
