"""How much new trees would lower the loss, beyond what refitting the present ones would."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.signal.readout import ridges, whitener
from gatewood.models.sliding.votes import Floats


class Gains:
    """Near the present votes the loss is a weighted sum of squares, on a sample of the rows.

    A row of the sample stands for `shares` of all rows. A new tree's ridge is on its count in
    standard units, whose variance is `least_variance` more than it really is.
    """

    def __init__(
        self,
        features: Floats,
        votes: Floats,
        slopes: Floats,
        curvatures: Floats,
        shares: Floats,
        ridge: float,
        least_variance: float,
    ) -> None:
        self._ridge, self._least_variance = ridge, least_variance
        self._weights, self._shares = curvatures * shares, shares / shares.sum()
        white = whitener(features, self._weights * len(shares), ridge)
        self._basis = white @ features * self._weights
        slopes = slopes * shares
        refitted = white @ (features @ slopes.T + ridges(ridge, len(votes)) * votes)
        self._slopes = slopes - refitted.T @ self._basis

    def each(self, counts: Floats) -> Floats:
        """Of each tree alone, from its counts by row, which are overwritten."""
        slopes, explained = self._centred(counts)
        counts *= counts
        novelties = (counts @ self._weights - (explained**2).sum(axis=1)).clip(0)
        return (slopes**2).sum(axis=1) / (novelties + self._penalties(counts))

    def best(self, counts: Floats, prices: NDArray, wanted: int) -> list[int]:
        """The trees that gain most for their price, each given those before it."""
        slopes, explained = self._centred(counts)
        penalties = self._penalties(counts**2)
        curvature = counts * self._weights @ counts.T - explained @ explained.T + np.diag(penalties)
        chosen: list[int] = []
        for _ in range(wanted):
            novelties = np.maximum(curvature.diagonal(), penalties)
            merits = (slopes**2).sum(axis=1) / novelties / prices
            merits[chosen] = 0
            if not merits.max() > 0:
                break
            chosen.append(best := int(merits.argmax()))
            shares = curvature[best] / novelties[best]
            slopes -= np.outer(shares, slopes[best])
            curvature -= np.outer(shares, curvature[best])
        return chosen

    def _centred(self, counts: Floats) -> tuple[Floats, Floats]:
        """Takes out each tree's mean. Gives its slopes, and what the present trees explain."""
        counts -= (counts @ self._shares)[:, None]
        return counts @ self._slopes.T, counts @ self._basis.T

    def _penalties(self, squares: Floats) -> Floats:
        return self._ridge * (squares @ self._shares + self._least_variance)
