"""Judging finished forests, whichever rule trained them."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples
from gatewood.models.forest.compaction import compact
from gatewood.models.forest.golden import Forest
from gatewood.models.rare import class_error, decision_shifts, is_detection, rare_classes

Sizer = Callable[[Forest], tuple[float, int]]
"""Gives a forest's size and the size that it may have, in LUTs."""


class Judge:
    """It takes forests that are not yet compacted, and so read the examples' own codes."""

    def __init__(self, examples: Examples, rows: NDArray, sizer: Sizer) -> None:
        self._codes, self._labels = examples.codes.take(rows, axis=1), examples.labels[rows]
        self._classify, self._sizer = bool(examples.classes), sizer
        self._rare = rare_classes(examples.labels)
        self._detected = int(self._rare[0]) if is_detection(examples.labels) else None

    def with_decision_points(self, forest: Forest) -> Forest:
        if not self._rare.size:
            return forest
        shifts = decision_shifts(forest.scores(self._codes), self._labels, self._rare)
        return replace(forest, biases=tuple((forest.biases + shifts).tolist()))

    def error(self, forest: Forest) -> float:
        """1 less the accuracy, the F1 of a rare class of two, or R squared."""
        answers = forest.answer_codes(self._codes)
        if self._classify:
            return class_error(answers, self._labels, self._detected)
        return 1 - forest.target.score(answers, self._labels)["r2"]

    def size(self, forest: Forest) -> tuple[float, int]:
        return self._sizer(compact(forest))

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
