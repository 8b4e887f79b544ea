"""Measurements of speed and accuracy. Run them all with `python -m benchmarks CORPUS`."""
