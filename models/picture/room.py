"""How many trees a design leaves room for, which is its price."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gatewood.models.encoding.targets import Classes
from gatewood.models.picture.course import SLOTS, regions_for
from gatewood.models.picture.design import Design
from gatewood.models.picture.golden import SlidingForest, Tree

Sizer = Callable[[SlidingForest], SlidingForest | None]
"""Gives a model the lanes that suit it, or None if it does not fit."""

TREE_POWER = 0.4
"""The loss falls with about this power of the trees."""
ROUNDING_LOSSES = {4: 1.0, 3: 1.015, 2: 1.08}
"""By about what factor the loss rises, for votes of so many bits."""


class Room(NamedTuple):
    trees: int
    vote_bits: int

    @property
    def handicap(self) -> float:
        """What the final loss will go with, for a given loss in a trial."""
        return ROUNDING_LOSSES[self.vote_bits] / self.trees**TREE_POWER if self.trees else np.inf


def find_room(design: Design, classes: int, sizer: Sizer, most: int) -> Room:
    """By sizing models of random trees. Narrow votes pay only where block RAM is short."""
    rng, literals = np.random.default_rng(0), list(design.literals.values())
    regions = [design.regions[index] for index in rng.permutation(len(design.regions))]
    places = rng.integers(len(literals), size=(most, SLOTS)).tolist()
    shapes = [tuple(literals[place] for place in row) for row in places]

    def room(bits: int) -> Room:
        votes = list(map(tuple, rng.integers(2**bits, size=(most, classes)).tolist()))

        def is_too_large(count: int) -> bool:
            shared = regions[: regions_for(count)]
            trees = tuple(Tree(shared[i % len(shared)], shapes[i], votes[i]) for i in range(count))
            biases, target = (0,) * classes, Classes(tuple(range(classes)))
            model = SlidingForest(planes=design.planes, trees=trees, biases=biases, target=target)
            return not sizer(model)

        return Room(bisect_left(range(1, most + 1), True, key=is_too_large), bits)

    return min(map(room, ROUNDING_LOSSES), key=lambda room: room.handicap)
