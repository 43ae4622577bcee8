"""Sliding trees on public pictures: `python benchmarks/pictures.py DATA_FOLDER`.

Each model is trained with a budget and nothing else, counted by Yosys and scored on the test rows.
"""

import argparse
from pathlib import Path
from time import monotonic

import numpy as np
import pandas as pd
from public_data import data_file
from timing import cpu_seconds

from gatewood import CoreOptions, PictureClassifier, save_model
from gatewood.kinds.size import counted_luts
from gatewood.rtl.picture.size import needs

RUNS = ["mnist:1000", "mnist:2500", "fashion_mnist:2500", "gtsrb_grey:2000", "usps:1000"]


def measure(path: Path, luts: int, seed: int, save: Path | None) -> dict:
    data, wall, cpu = np.load(path), monotonic(), cpu_seconds()
    classifier = PictureClassifier(luts=luts, random_state=seed)
    model = classifier.fit(data["x_train"], data["y_train"], data.get("groups_train")).model_
    seconds = {"seconds": monotonic() - wall, "cpu_seconds": cpu_seconds() - cpu}
    if save:
        save_model(model, save / f"{path.stem}-picture-{luts}-{seed}.model")
    pictures, wall = data["x_test"], monotonic()
    accuracy = classifier.score(pictures, data["y_test"])
    seconds["pictures_a_second"] = len(pictures) / (monotonic() - wall)
    _, _, block_rams, clocks = needs(model, CoreOptions())
    run = {"data": path.stem, "budget": luts, "seed": seed, "percent": 100 * accuracy}
    run |= {"luts": counted_luts(model, CoreOptions()), "trees": len(model.trees)}
    run |= {"block_rams": block_rams, "clocks": clocks} | seconds
    print(
        *(f"{value:.6g}" if isinstance(value, float) else value for value in run.values()),
        flush=True,
    )
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="*", metavar="NAME:LUTS", default=RUNS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the models")
    args = parser.parse_args()
    runs = [
        measure(data_file(args.folder, name), int(luts), seed, args.save)
        for name, luts in (run.split(":") for run in args.runs)
        for seed in args.seeds
    ]
    groups = pd.DataFrame(runs).drop(columns="seed").groupby(["data", "budget"], sort=False)
    table = groups.mean().assign(least=groups["percent"].min(), most=groups["percent"].max())
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
