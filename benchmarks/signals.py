"""Signal forests beside aeon's MiniRocket: `python benchmarks/signals.py DATA_FOLDER`.

It needs `pip install aeon`, or `--no-peer`. Each NAME.npz has `x_train`, `y_train`, `x_test` and
`y_test`, and may have `groups_train`. A model is given a budget and nothing else.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from time import monotonic

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from timing import cpu_seconds

from gatewood import CoreOptions, SignalClassifier, save_model
from gatewood.kinds.size import counted_luts
from gatewood.rtl.signal.size import needs


def timed(work: Callable) -> tuple:
    wall, cpu = monotonic(), cpu_seconds()
    return work(), monotonic() - wall, cpu_seconds() - cpu


def tested(classifier, data: dict) -> dict:
    """The first call compiles, so it is not timed."""
    classifier.predict(data["x_test"][:64])
    answers, wall, cpu = timed(lambda: classifier.predict(data["x_test"]))
    percent = 100 * np.mean(answers == data["y_test"])
    return {"percent": percent, "predict_ms": 1000 * wall, "predict_cpu_ms": 1000 * cpu}


def forest(data: dict, seed: int, args: argparse.Namespace, name: str) -> dict:
    classifier = SignalClassifier(luts=args.luts, rate=args.rate, random_state=seed)
    rows = data["x_train"], data["y_train"], data.get("groups_train")
    model, wall, cpu = timed(lambda: classifier.fit(*rows).model_)
    if args.save:
        save_model(model, args.save / f"{name}-{model.engine}-{seed}.model")
    planned = needs(model, CoreOptions())
    return tested(classifier, data) | {
        "luts": counted_luts(model, CoreOptions()),
        "block_rams": planned.block_rams,
        "clocks_a_sample": planned.interval / model.bank.window,
        "trees": len(model.trees),
        "filters": len(model.bank.filters),
        "seconds": wall,
        "cpu_seconds": cpu,
    }


def minirocket(data: dict) -> dict:
    """10,000 kernels on standardised channels, and a ridge chosen on a fifth of the rows."""
    from aeon.transformations.collection.convolution_based import MiniRocket

    x = data["x_train"].astype(np.float32)
    means, spreads = x.mean(axis=(0, 1)), x.std(axis=(0, 1))
    fifth = ShuffleSplit(1, test_size=0.2, random_state=0)
    peer = make_pipeline(
        FunctionTransformer(lambda rows: ((rows - means) / spreads).transpose(0, 2, 1).copy()),
        MiniRocket(n_jobs=-1, random_state=0),
        StandardScaler(),
        GridSearchCV(RidgeClassifier(), {"alpha": [10, 300, 10_000]}, cv=fifth),
    )
    _, wall, cpu = timed(lambda: peer.fit(x, data["y_train"]))
    return tested(peer, data) | {"seconds": wall, "cpu_seconds": cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: every .npz in the folder")
    parser.add_argument("--luts", type=int, default=1000)
    parser.add_argument("--rate", type=float, help="samples a second; 1e8 gives the engine logic")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the models")
    args, runs = parser.parse_args(), []
    for name in args.names or sorted(path.stem for path in args.folder.glob("*.npz")):
        data = dict(np.load(args.folder / f"{name}.npz"))
        results = [("gatewood", forest(data, seed, args, name)) for seed in args.seeds]
        results += [] if args.no_peer else [("minirocket", minirocket(data))]
        for model, result in results:
            print(name, model, *(f"{value:.5g}" for value in result.values()), flush=True)
            runs.append({"model": model, "data": name} | result)
    table = pd.DataFrame(runs).groupby(["model", "data"]).mean()
    print(table.round(2).to_string(), table["percent"].groupby("model").mean(), sep="\n")


if __name__ == "__main__":
    main()
