"""The experiments of both papers, and ours."""
