"""Recall beside hopfieldkit 0.1.0, which it needs: `python benchmarks/hopfield_peer.py FIGURE`."""

from argparse import ArgumentParser
from collections.abc import Callable
from time import process_time

import numpy as np
from hopfieldkit import PerceptronHopfieldNetwork
from matplotlib.figure import Figure
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gatewood.hopfield import HopfieldMemory
from gatewood.models.hopfield.patterns import random_patterns, with_noise

UNITS, FLIPS = 128, 13
COUNTS = (8, 16, 24, 32, 48, 64, 72, 80, 96, 112)
OURS = {
    "Gatewood, 4 bits (default)": {},
    "Gatewood, 3 bits": {"weight_bits": 3},
    "Gatewood, 4 bits, index order": {"update": "index"},
    "Hebb": {"rule": "hebb"},
}
PEER = "hopfieldkit, float weights"
MARGINS = (1, 4, 8, 16)
DRAWS, CUES = 3, 10
BATCH = 10_000


def timed(recall: Callable[[NDArray], NDArray], cues: NDArray) -> tuple[NDArray, float]:
    """The answers, and the CPU microseconds for each."""
    started = process_time()
    answers = recall(cues)
    return answers, (process_time() - started) / len(cues) * 1e6


def compare(count: int, draw: int) -> dict[str, tuple[float, float]]:
    """Exact recall and time, on the same patterns and cues."""
    rng = np.random.default_rng([count, draw])
    patterns = random_patterns(count, UNITS, rng)
    targets = patterns.repeat(CUES, axis=0)
    cues = with_noise(targets, FLIPS, rng)
    batch = with_noise(np.resize(patterns, (BATCH, UNITS)), FLIPS, rng)
    results = {}
    for name, options in OURS.items():
        memory = HopfieldMemory(**options).fit(patterns)
        results[name] = memory.score(cues, targets), timed(memory.predict, batch)[1]
    for margin in MARGINS:
        peer = PerceptronHopfieldNetwork(UNITS, kappa=margin).fit(patterns, 2000, seed=draw)
        # Index order is the peer's quicker one.
        answers, time = timed(
            lambda cues, peer=peer: np.array([peer.recall(cue, "sequential") for cue in cues]), cues
        )
        results[f"kappa={margin}"] = (answers == targets).all(axis=1).mean(), time
    return results


def measure(count: int) -> dict[str, NDArray]:
    """The means over the draws. The peer has whichever margin does best on these very cues."""
    with threadpool_limits(1):
        draws = [compare(count, draw) for draw in range(DRAWS)]
    means = {name: np.mean([results[name] for results in draws], axis=0) for name in draws[0]}
    peer = max((means.pop(f"kappa={margin}") for margin in MARGINS), key=lambda mean: mean[0])
    means[PEER] = peer
    for name, (recall, time) in means.items():
        print(f"{count:3} patterns  {name:30} {recall:.3f} {time:8.2f} µs a recall", flush=True)
    return means


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("figure", help="the picture file for the capacity curves")
    path, points = parser.parse_args().figure, [measure(count) for count in COUNTS]
    figure = Figure((8.5, 3.8), layout="constrained")
    axes = figure.add_subplot(title=f"Exact recall with {FLIPS} of {UNITS} units flipped")
    for name in points[0]:
        axes.plot(COUNTS, [100 * point[name][0] for point in points], ".-", label=name)
    axes.set(xlabel="random patterns stored", ylabel="% of cues", xticks=range(0, 113, 16))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main()
