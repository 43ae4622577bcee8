"""From recordings to a bitstream: `python examples/signal_example.py FOLDER`.

The recordings are made up: a motor's vibration, as an accelerometer of two axes would log it.
"""

import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from gatewood.cli import main as gatewood
from gatewood.models.files import write_atomically

RATE, SECONDS, TAKES = 1600, 4, 6
STATES = ("healthy", "unbalanced", "worn_bearing")


def vibration(state: str, rng: np.random.Generator) -> pd.DataFrame:
    """Speed and loudness differ from take to take, so neither gives the state away."""
    time = np.arange(RATE * SECONDS) / RATE
    turns = rng.uniform(22, 28) * time
    swing = rng.uniform(0.9, 1.3) if state == "unbalanced" else rng.uniform(0.2, 0.5)
    samples = swing * np.array([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    if state == "worn_bearing":
        # Each ball that rolls over the pit makes the housing ring at 400 Hz.
        knocks = np.diff(np.floor(3.6 * turns), prepend=0)
        samples += lfilter([1.2], [1, 0, 0.8], knocks) * [[1], [0.4]]
    x, y = (rng.uniform(150, 300) * (samples + rng.normal(0, 0.5, samples.shape))).astype(int)
    return pd.DataFrame({"time": time, "x": x, "y": y})


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--board", default="icebreaker")
    args = parser.parse_args()
    recordings, rng = args.folder / "recordings", np.random.default_rng(0)
    for state in STATES:
        for take in range(TAKES):
            log = vibration(state, rng).to_csv(index=False)
            write_atomically(recordings / state / f"{take}.csv", log.encode())
    options = f"--kind signal --window 256 --board {args.board} -o".split()
    return gatewood(["deploy", str(recordings), *options, str(args.folder / "bitstream")])


if __name__ == "__main__":
    sys.exit(main())
