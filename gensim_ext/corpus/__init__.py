"""Words, and corpora as flat arrays of word ids. `markup` must load without NumPy."""
