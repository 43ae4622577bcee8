"""Accuracy against size: `python benchmarks/forest_size.py DATA_FOLDER`.

The folder holds NAME.npz files with x_train, y_train, x_test and y_test. Each forest is trained
with a budget and nothing else, counted by Yosys, scored on the test rows and checked in simulation.
"""

import argparse
import os
import sys
from pathlib import Path

import pandas as pd

from gatewood import CoreOptions, read_table, save_model, simulate
from gatewood.commands._train_aln import picture_size
from gatewood.forest_fit import counted_luts, fit_forest
from gatewood.models.examples import read_examples

TREELUT = [
    ("adult", 0.8640, 571),
    ("adult", 0.8665, 1217),
    ("fashion_mnist", 0.8270, 979),
    ("fashion_mnist", 0.8600, 4496),
    ("fashion_mnist", 0.8787, 11965),
    ("letter", 0.8962, 3540),
    ("letter", 0.9343, 9815),
    ("magic", 0.8730, 443),
    ("magic", 0.8872, 2109),
    ("mnist", 0.9042, 978),
    ("mnist", 0.9598, 4296),
    ("mnist", 0.9741, 12352),
    ("optdigits", 0.9366, 878),
    ("optdigits", 0.9577, 3666),
    ("pendigits", 0.9560, 1029),
    ("pendigits", 0.9648, 2221),
]
"""Data set, accuracy and LUT4s. docs/benchmarks.md gives the method."""


def measure(path: Path, luts: int, seed: int, args: argparse.Namespace) -> dict[str, float]:
    start = cpu_seconds()
    examples = read_examples(read_table(path, part="train"), None, image=args.image)
    forest = fit_forest(examples, luts, seed=seed)
    seconds = cpu_seconds() - start
    test = read_table(path)
    for simulator in args.sim:
        simulate(forest, forest.encode(test), simulator=simulator)
    if args.save:
        save_model(forest, args.save / f"{path.stem}-{luts}-{seed}.model")
    return {
        "luts": counted_luts(forest, CoreOptions()),
        "accuracy": 100 * forest.score(test)["accuracy"],
        "cpu_seconds": seconds,
    }


def cpu_seconds() -> float:
    """Of all threads, and of Yosys."""
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "runs", nargs="*", metavar="NAME:LUTS", help="default: a quarter of each of TreeLUT's sizes"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sim", nargs="*", default=["icarus"], choices=["icarus", "verilator"])
    parser.add_argument("--image", type=picture_size, metavar="HxW")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the models")
    args = parser.parse_intermixed_args()
    peers = {
        f"{name}:{luts // 4}": {"treelut_luts": luts, "treelut_accuracy": round(100 * accuracy, 2)}
        for name, accuracy, luts in TREELUT
    }
    rows = []
    for run in args.runs or peers:
        name, luts = run.split(":")
        path = args.folder / f"{name}.npz"
        results = [measure(path, int(luts), seed, args) for seed in range(args.seeds)]
        rows.append({"run": run, **pd.DataFrame(results).mean().round(2), **peers.get(run, {})})
        print(*rows[-1].values(), file=sys.stderr)
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
