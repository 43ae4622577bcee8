"""Judging finished forests, whichever rule trained them."""

from collections.abc import Callable, Iterable

import numpy as np

from gatewood.models.aim import Aim
from gatewood.models.deciding import Decider
from gatewood.models.examples import Examples
from gatewood.models.forest.compaction import compact
from gatewood.models.forest.golden import Forest
from gatewood.models.rare import Parts

Sizer = Callable[[Forest], tuple[float, int]]
"""Gives a forest's size and the size that it may have, in LUTs."""


class Judge:
    """It takes forests that are not yet compacted, and so read the examples' own codes."""

    def __init__(self, examples: Examples, parts: Parts, sizer: Sizer, aim: Aim) -> None:
        rows, self._classify, self._sizer = parts.deciding, bool(examples.classes), sizer
        self._codes, self._labels = examples.codes.take(rows, axis=1), examples.labels[rows]
        self._decider = Decider(examples, parts, aim)
        self._unsure = aim.unsure

    def decided(self, forest: Forest, step: float) -> Forest:
        """A classifier gets its decision points. `step` is the log odds of a vote of one."""
        if not self._classify:
            return forest
        return self._decider.decide(forest, lambda _: forest.class_scores(self._codes), step)

    def error(self, forest: Forest) -> float:
        """For a quantity, 1 less R squared."""
        answers = forest.answer_codes(self._codes)
        if self._classify:
            return self._decider.error(answers)
        return 1 - forest.target.score(answers, self._labels)["r2"]

    def size(self, forest: Forest) -> tuple[float, int]:
        """An unfinished forest must leave room to find its lead, too."""
        return self._sizer(compact(forest).deciding(unsure=self._unsure))

    def fits(self, forest: Forest) -> bool:
        size, budget = self.size(forest)
        return size <= budget

    def best(self, forests: Iterable[Forest]) -> Forest | None:
        """Of those within budget, the one with the least error, and then the smallest."""
        forests = list(forests)
        errors = np.array([self.error(forest) for forest in forests])
        for error in np.unique(errors):
            equals = (forests[index] for index in np.flatnonzero(errors == error))
            if fitting := [forest for forest in equals if self.fits(forest)]:
                return min(fitting, key=self.size)
        return None
