"""Checks that the numbers can be trusted. Run ``python -m validation --help``."""

import zlib

import numpy as np


def generator(analysis: str, seed: int, index: int) -> np.random.Generator:
    """Each data set has its own stream, so that one can be rebuilt without those before it."""
    return np.random.default_rng([zlib.crc32(analysis.encode()), seed, index])
