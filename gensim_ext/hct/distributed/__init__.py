"""HCT on a Ray cluster. Ray is an optional extra, so it is imported only when it is used."""
