"""Hopfield memories that need no training."""

import numpy as np

from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import random_patterns
from gatewood.models.hopfield.thresholds import Thresholds


def random_memory(seed, units=10, form="matrix", patterns=3, bits=4, shuffled=False, **options):
    """A matrix's weights have nothing to do with the patterns."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (units, units)), 1)
    return Hopfield(
        patterns=random_patterns(patterns, units, rng),
        form=form,
        weights=upper + upper.T if form == "matrix" else None,
        order=tuple(rng.permutation(units).tolist()) if shuffled else None,
        **options,
    )


def surest_memory(seed, units=10, bits=4, levels=None, **options):
    """With more `levels` than so few units would have, they are closer together."""
    spacing, usual = Thresholds.suited_to(units, bits)
    thresholds = Thresholds(max(2, spacing * usual // (levels or usual)), levels or usual)
    return random_memory(seed, units, bits=bits, thresholds=thresholds, **options)


def restless_memory():
    """From a few cues it needs one flip more than its one step allows."""
    return surest_memory(266, 6, max_steps=1)


def random_cues(memory, count, seed=0):
    """Half of them have unknown units."""
    rng = np.random.default_rng(seed)
    known = rng.random((count, memory.units)) < rng.choice([0.3, 0.7, 1, 1], (count, 1))
    return random_patterns(count, memory.units, rng) * known
