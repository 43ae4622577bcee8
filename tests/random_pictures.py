"""Random models of sliding trees, and pictures on which their trees fire about half of the time."""

from dataclasses import replace

import numpy as np

from gatewood.models.encoding.targets import Classes
from gatewood.models.picture.golden import Literal, Region, SlidingForest, Tree
from gatewood.models.picture.planes import Plane, Planes


def random_forest(
    seed,
    height=10,
    width=12,
    colour=False,
    block=1,
    trees=20,
    classes=5,
    lanes=2,
    window=4,
    edges=True,
    tones=False,
    vote_bits=4,
    planes=None,
    literals=range(1, 11),
    bands=None,
):
    """With `bands`, the regions are a grid of so many lines and columns, as in a trained model."""
    rng = np.random.default_rng(seed)
    spread = 40 // block
    tests = [Plane("grey", 128 - spread // 2), Plane("grey", 128 + spread)]
    tests += [Plane("across", spread), Plane("across", -5), Plane("down", 1 - spread)] * edges
    tests += [Plane("red", spread), Plane("blue", -spread)] * colour
    tests = [Plane(*plane) for plane in planes or tests]
    curve = tuple(int(255 * (level / 255) ** 0.5) for level in range(256)) * tones
    planes = Planes(
        height=height, width=width, colour=colour, block=block, tones=curve, planes=tuple(tests)
    )

    def span(end):
        first = window - 1 + edges
        if bands:
            start = first + int(rng.integers(bands)) * (end - first) // (bands + 1)
            return start, start + -(-2 * (end - first) // (bands + 1))
        start = int(rng.integers(first, end))
        return start, int(rng.integers(start, min(end, start + 4))) + 1

    def tree():
        count = min(rng.choice(literals), len(tests) * window**2)
        places = rng.choice(len(tests) * window**2, count, replace=False)
        taps = np.unravel_index(places, (len(tests), window, window))
        listed = np.c_[*taps, rng.integers(2, size=count)].tolist()
        votes = rng.integers(-(2 ** (vote_bits - 1)), 2 ** (vote_bits - 1), classes).tolist()
        region = Region(*span(planes.lines), *span(planes.columns))
        return Tree(region, tuple(map(Literal._make, listed)), tuple(votes))

    model = SlidingForest(
        planes=planes,
        trees=tuple(tree() for _ in range(trees)),
        biases=tuple(rng.integers(-12, 12, classes).tolist()),
        target=Classes(tuple(range(classes))),
        lanes=lanes,
    )
    if not trees:
        return model
    # With all classes level on average, each of them wins now and then.
    means = model.scores(random_pictures(model, 64)).mean(axis=0).round().astype(int)
    return replace(model, biases=tuple((model.biases - means).tolist()))


def random_pictures(model, count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, model.input_bits // 8), np.uint8)
