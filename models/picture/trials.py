"""Choosing a design, one part at a time, by training a few trees briefly with each choice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gatewood.models.picture.course import Course, Effort
from gatewood.models.picture.design import (
    Design,
    Designer,
    other_distortions,
    other_edges,
    other_windows,
)
from gatewood.models.picture.room import Room
from gatewood.models.picture.supply import Supply
from gatewood.models.progress import log, progress_bar

SMALL_LOSS = 0.01
"""Designs whose losses are all well below this are as good as each other."""
EDGE_POWER = 0.12
"""Edges give more literals to choose from, so the loss falls this much faster with the trees."""
CLEAR_HARM = 0.25
"""A trial is too small to gain by a distortion, so one is dropped only if it adds this share."""


@dataclass
class Trials:
    room: Callable[[Design], Room]
    supplies: Callable[[int], tuple[Supply, Supply]]
    """Pictures to learn from and to judge by, for a given block."""
    trees: int
    classes: int
    effort: Effort
    seed: int
    run: Callable
    _losses: dict[Design, NDArray] = field(default_factory=dict)

    def choose(self, designer: Designer) -> Design:
        usual, *blocks = designer.blocks()
        first = designer.designs(usual)

        def other_blocks(design: Design) -> list[Design]:
            return [designer.designs(block)[first.index(design)] for block in blocks]

        design, steps = first[0], [other_blocks, other_edges, other_windows, other_distortions]
        for others in progress_bar("Trying designs", iterable=[lambda _: first, *steps]):
            design = self._best([design, *others(design)])
        return design

    def _best(self, designs: Iterable[Design]) -> Design:
        """A later design must beat the first by more than chance would."""
        designs = [design for design in dict.fromkeys(designs) if self.room(design).trees]
        new = [design for design in designs if design not in self._losses]
        self._losses.update(zip(new, self.run(self._try, new), strict=True))
        priced = [(self._losses[each] + SMALL_LOSS) * self._handicap(each) for each in designs]
        gains = []
        for design, losses in zip(designs, priced / priced[0].mean(), strict=True):
            log.debug("Priced loss %.3f with %s.", losses.mean(), design)
            gain = priced[0] / priced[0].mean() - losses
            harm = CLEAR_HARM * (design.distortion.total < designs[0].distortion.total)
            gains.append(gain.mean() - gain.std() / len(gain) ** 0.5 - harm)
        return designs[np.argmax(gains)]

    def _handicap(self, design: Design) -> float:
        room, power = self.room(design), EDGE_POWER * design.planes.has_edges
        return room.handicap / max(1, room.trees / self.trees) ** power

    def _try(self, design: Design) -> NDArray:
        course = Course(design, self.trees, self.classes, np.random.default_rng(self.seed))
        training, held = self.supplies(design.planes.block)
        course.follow(self.effort, training)
        return course.losses(held)
