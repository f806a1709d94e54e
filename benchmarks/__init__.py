"""Timings beside other software. Run ``python -m benchmarks --help``."""
