"""Data-parallel JTW, with Ray Train and torch's DistributedDataParallel."""
