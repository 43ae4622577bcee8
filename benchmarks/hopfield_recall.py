"""How well each Hopfield rule recalls: `python benchmarks/hopfield_recall.py DATA`."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from PIL import Image

from gatewood.hopfield import HopfieldMemory
from gatewood.models.hopfield.answers import Units
from gatewood.models.hopfield.patterns import random_patterns, with_noise

UNITS, FLIPS, CUES = 128, 13, 50
COUNTS = (16, 32, 48, 64, 72, 80, 88, 96)
DRAWS, FASHION_DRAWS = 3, 20
RULES = [
    ("hebb", None, "index"),
    ("storkey", 8, "surest"),
    ("pseudo-inverse", 4, "surest"),
    ("denoising", 4, "index"),
    ("denoising", 2, "surest"),
    ("denoising", 3, "surest"),
    (None, None, None),
    ("dense", None, "index"),
]


def fashion_pictures(data: Path, rng: np.random.Generator) -> Units:
    """32 training pictures at random, scaled to 32 by 32 and cut at mid-grey."""
    chosen = rng.choice(np.load(data / "fashion_mnist.npz")["x_train"], 32, replace=False)
    scaled = [
        Image.fromarray(row.reshape(28, 28)).resize((32, 32), Image.BILINEAR) for row in chosen
    ]
    return np.where(np.reshape(scaled, (32, -1)) > 127, 1, -1).astype(np.int8)


def restored(
    memory: HopfieldMemory, patterns: Units, flips: int, rng: np.random.Generator
) -> float:
    targets = patterns.repeat(CUES, axis=0)
    return memory.score(with_noise(targets, flips, rng), targets)


def random_recall(memory: HopfieldMemory, count: int, draw: int) -> float:
    rng = np.random.default_rng([count, draw])
    patterns = random_patterns(count, UNITS, rng)
    return restored(memory.fit(patterns), patterns, FLIPS, rng)


def fashion_recall(data: Path, draw: int) -> tuple[float, float]:
    rng = np.random.default_rng(draw)
    pictures = fashion_pictures(data, rng)
    memory = HopfieldMemory(board="icebreaker").fit(pictures)
    top_halves = np.where(np.arange(1024) < 512, pictures, np.nan)
    return restored(memory, pictures, round(0.2 * 1024), rng), memory.score(top_halves, pictures)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds fashion_mnist.npz")
    data = parser.parse_args().data
    print(f"Exact recall of {COUNTS} patterns, {FLIPS} of {UNITS} units flipped: mean (worst draw)")
    for rule, bits, update in RULES:
        memory = HopfieldMemory(rule, weight_bits=bits, update=update)
        recall = [[random_recall(memory, n, draw) for draw in range(DRAWS)] for n in COUNTS]
        cells = [f"{np.mean(draws):.3f} ({min(draws):.3f})" for draws in recall]
        print(
            f"{rule or 'default':15}{bits or '':2} {update or '':6}", *cells, sep="  ", flush=True
        )
    noise, half = np.transpose([fashion_recall(data, draw) for draw in range(FASHION_DRAWS)])
    for cue, draws in [("20% noise", noise), ("the top half", half)]:
        print(f"Fashion-MNIST from {cue}: {draws.mean():.3f} ({draws.min():.3f})")


if __name__ == "__main__":
    main()
