"""Random models of sliding trees, and pictures on which their trees fire about half of the time."""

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
):
    rng = np.random.default_rng(seed)
    spread = 40 // block
    tests = [Plane("grey", 128 - spread // 2), Plane("grey", 128 + spread)]
    tests += [Plane("across", spread), Plane("across", -5), Plane("down", 1 - spread)] * edges
    tests += [Plane("red", spread), Plane("blue", -spread)] * colour
    curve = tuple(int(255 * (level / 255) ** 0.5) for level in range(256)) * tones
    planes = Planes(
        height=height, width=width, colour=colour, block=block, tones=curve, planes=tuple(tests)
    )

    def span(end):
        start = int(rng.integers(window - 1 + edges, end))
        return start, int(rng.integers(start, min(end, start + 4))) + 1

    def tree():
        count = rng.integers(1, 11)
        literals = rng.integers([len(tests), window, window, 2], size=(count, 4)).tolist()
        votes = rng.integers(-8, 8, classes).tolist()
        region = Region(*span(planes.lines), *span(planes.columns))
        return Tree(region, tuple(map(Literal._make, literals)), tuple(votes))

    return SlidingForest(
        planes=planes,
        trees=tuple(tree() for _ in range(trees)),
        biases=tuple(rng.integers(-12, 12, classes).tolist()),
        target=Classes(tuple(range(classes))),
        lanes=lanes,
    )


def random_pictures(model, count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, model.input_bits // 8), np.uint8)
