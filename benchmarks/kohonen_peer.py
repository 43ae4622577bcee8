"""Kohonen maps beside MiniSom's: quantisation error, topographic error and CPU time.

    pip install minisom
    python benchmarks/kohonen_peer.py DATA_FOLDER

The folder holds NAME.npz with x_train and x_test. Both are shown the same number of rows, and the
errors of both are worked out here from their weights, in floating point, on the test rows.
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
from minisom import MiniSom
from scipy.spatial.distance import cdist

from gatewood import KohonenMap
from gatewood.models.kohonen.training import default_steps

CASES = [("pendigits", 8), ("letter", 8), ("optdigits", 12), ("magic", 10), ("mnist", 8)]
STANDARDISED = {"magic"}


def errors(weights, side, rows):
    distances = cdist(rows, weights)
    places = np.divmod(np.argsort(distances, axis=1)[:, :2], side)
    apart = np.abs(np.diff(places, axis=2)).max(axis=(0, 2)) > 1
    return distances.min(axis=1).mean(), apart.mean()


def gatewood(rows, side):
    start = process_time()
    kohonen = KohonenMap((side, side)).fit(rows)
    seconds, centres = process_time() - start, kohonen.centres_
    # A column that never varies is not read.
    weights = np.tile(rows[0], (side * side, 1))
    weights[:, centres.columns.str.removeprefix("x").astype(int)] = centres
    return weights, seconds


def minisom(rows, side, sigma):
    start = process_time()
    som = MiniSom(side, side, rows.shape[1], sigma=sigma, random_seed=0)
    som.random_weights_init(rows)
    som.train(rows, default_steps(side * side), random_order=True)
    return som.get_weights().reshape(side * side, -1), process_time() - start


def main(folder):
    gatewood(np.random.default_rng(0).random((100, 3)), 2)
    print("| Data | Map | Gatewood | MiniSom, sigma 1 | MiniSom, sigma 2 | Times as fast |")
    for name, side in CASES:
        data = np.load(folder / f"{name}.npz")
        train, test = data["x_train"][:20_000].astype(float), data["x_test"].astype(float)
        if name in STANDARDISED:
            train, test = ((part - train.mean(0)) / train.std(0) for part in (train, test))
        cells, times = [], []
        for fit, *options in [(gatewood,), (minisom, 1), (minisom, 2)]:
            weights, seconds = fit(train, side, *options)
            times.append(seconds)
            quantisation, topographic = errors(weights, side, test)
            cells.append(f"{quantisation:.4g}, {topographic:.2f}, {seconds:.2g} s")
        print(
            f"| {name} | {side} x {side} | {' | '.join(cells)} | {min(times[1:]) / times[0]:.0f} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
