"""Questions put to a fitted model and a set of texts: search, concordance and contrast."""
