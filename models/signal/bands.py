"""Band-pass filters that are chains of *combs*: sums and differences with a delay."""

import numpy as np

from gatewood.models.signal.bank import Operation

Band = tuple[tuple[Operation, int], ...]
FREQUENCIES, MOST_COMBS = 512, 6
EVEN_SHARE = 0.4
"""Of random bands, those that are spread evenly over frequency. The rest are, over octaves."""


def band_pass(frequency: float, combs: int, longest: int) -> Band:
    """Each comb best singles out the frequency, in cycles a sample, from what the others pass.

    Differences come first, so that no sum starts with a jump to the input's mean.
    """
    delays, grid = np.arange(1, longest + 1), np.linspace(0, 0.5, FREQUENCIES)
    cosines = np.cos(2 * np.pi * np.outer(delays, np.r_[frequency, grid]))
    powers = np.concatenate([1 + cosines, 1 - cosines]) / 2
    # Most signals are strongest at low frequencies, and a false band far away misleads most.
    harm, chain = (abs(grid - frequency) + 0.5 / longest / combs) / (grid + 0.005), []
    for _ in range(combs):
        best = int(np.argmax(powers[:, 0] ** 1.5 / (powers[:, 1:] @ harm)))
        harm *= powers[best, 1:]
        chain.append((Operation(best // longest), int(delays[best % longest])))
    return tuple(sorted(chain, key=lambda comb: (comb[0] == Operation.SUM, comb[1])))


def random_band(longest: int, rng: np.random.Generator) -> Band:
    """Its delays reach half a period to three, or a few samples more."""
    lowest, place = min(0.25, 0.5 / longest), rng.random()
    is_even = rng.random() < EVEN_SHARE
    frequency = lowest + (0.5 - lowest) * place if is_even else lowest * (0.5 / lowest) ** place
    reach = int((0.5 + 2.5 * rng.random() ** 2) / frequency + rng.integers(8))
    return band_pass(frequency, int(rng.integers(MOST_COMBS)) + 1, min(longest, reach))
