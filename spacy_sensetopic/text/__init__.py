"""What quotes the corpus."""
