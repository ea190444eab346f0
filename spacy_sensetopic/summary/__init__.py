"""What a fit keeps about its corpus: coherence, themes, names and edits."""
