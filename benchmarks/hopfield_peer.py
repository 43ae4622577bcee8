"""Recall beside hopfieldkit 0.1.0, which this needs: `python benchmarks/hopfield_peer.py`."""

from collections.abc import Callable
from time import process_time

import numpy as np
from hopfieldkit import PerceptronHopfieldNetwork
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.hopfield import HopfieldMemory
from gatewood.models.hopfield.patterns import random_patterns, with_noise

CASES = [(100, 30, 15), (100, 38, 15), (128, 56, 13)]
"""Units, patterns and flipped units."""
MARGINS = (0, 0.5, 1, 2, 4, 8, 16)
DRAWS, CUES = 3, 20
BATCH = 20_000


def timed(recall: Callable[[NDArray], NDArray], cues: NDArray) -> tuple[NDArray, float]:
    """The answers, and the CPU microseconds for each."""
    started = process_time()
    answers = recall(cues)
    return answers, (process_time() - started) / len(cues) * 1e6


def compare(units: int, count: int, flips: int, draw: int) -> dict[str, tuple[float, float]]:
    """Exact recall and time, on the same patterns and cues."""
    rng = np.random.default_rng([count, draw])
    patterns = random_patterns(count, units, rng)
    targets = patterns.repeat(CUES, axis=0)
    cues = with_noise(targets, flips, rng)
    memory = HopfieldMemory(weight_bits=4).fit(patterns)
    batch = with_noise(np.resize(patterns, (BATCH, units)), flips, rng)
    results = {"gatewood": (memory.score(cues, targets), timed(memory.predict, batch)[1])}
    for margin in MARGINS:
        peer = PerceptronHopfieldNetwork(units, kappa=margin).fit(patterns, 2000, seed=draw)
        # Index order is the peer's quicker one, and is ours too.
        answers, time = timed(
            lambda cues, peer=peer: np.array([peer.recall(cue, "sequential") for cue in cues]), cues
        )
        results[f"hopfieldkit, kappa={margin}"] = (answers == targets).all(axis=1).mean(), time
    return results


def main() -> None:
    for units, count, flips in CASES:
        with threadpool_limits(1):
            draws = [compare(units, count, flips, draw) for draw in range(DRAWS)]
        print(f"{units} units, {count} patterns, {flips} flipped")
        for name in draws[0]:
            recall, time = np.mean([results[name] for results in draws], axis=0)
            print(f"  {name:24} {recall:.3f} {time:8.2f} µs a recall", flush=True)


if __name__ == "__main__":
    main()
