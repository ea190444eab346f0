"""What every layer runs on: checks, settings, progress, kernels, devices and Ray."""
