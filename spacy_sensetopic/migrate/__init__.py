"""Turns what earlier releases saved into the present format."""
