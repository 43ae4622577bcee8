"""The validation errors of a growing forest, and the size that they call for."""

import numpy as np
from numpy.typing import NDArray

PATIENCE, PATIENCE_LUTS = 2.5, 40
"""Growth stops once a forest this many times the best size, and these LUTs more, is no better."""
SMOOTHING = 3
"""The mean of so many sweeps keeps a lucky one from ending the growth."""
MOST_LOSS = 0.02
"""Few rows can tell little apart, so a smaller forest's error must also be within this share.
Where noise makes up most of the error, it is a share of what growth has gained."""


class LearningCurve:
    def __init__(self) -> None:
        self._sizes: list[float] = []
        self._errors: list[NDArray] = []
        """Of each validation row."""
        self.restart()

    def restart(self) -> None:
        """Growth goes on under new conditions, and so gets its full patience again."""
        self._start, self._recent = len(self._sizes), list[NDArray]()

    def add(self, size: float, errors: NDArray) -> None:
        self._recent = [*self._recent, errors][-SMOOTHING:]
        self._sizes.append(size)
        self._errors.append(np.mean(self._recent, axis=0))

    def has_levelled(self) -> bool:
        return self._sizes[-1] > PATIENCE * self._sizes[self._best(self._start)] + PATIENCE_LUTS

    def useful_size(self) -> float:
        """The least that is within a standard error of the best, which is partly the luckiest."""
        best = self._errors[self._best(0)]
        losses = np.array(self._errors) - best
        chance = losses.std(axis=1) / len(best) ** 0.5
        means = losses.mean(axis=1)
        as_good = means <= np.minimum(chance, MOST_LOSS * min(best.mean(), means.max()))
        return float(np.array(self._sizes)[as_good].min())

    def _best(self, start: int) -> int:
        return start + int(np.argmin([errors.mean() for errors in self._errors[start:]]))
