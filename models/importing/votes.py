"""Rounding the leaves to the fewest bits that keep a model's answers.

A model is far surer of the rows that it learned from than of new ones. So the bits must also keep
its answers on rows that are made up, between the real ones and at its thresholds.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gatewood.models.importing.original import InexactError, as_matrix, each_class
from gatewood.models.importing.rows import Rows
from gatewood.models.importing.trees import Floats, Tree
from gatewood.models.progress import warn

SCORE_BITS = 24
MADE_UP_ROWS, MADE_UP_AGREEMENT = 10_000, 0.999
R_SQUARED = 0.99999
MOST_WALKS, MOST_CELLS, LEAST_ROWS = 40_000_000, 20_000_000, 2000
"""Rows times trees, and rows times columns. Past these, a sample of the rows serves."""
NOISE = 2e-7
"""As a share of the largest score: how far each of a library's additions may be out."""


class Rounding(NamedTuple):
    """Each score is about `step` times the sum of its bias and of its trees."""

    bits: int
    step: float
    trees: list[Tree]
    """Their values are whole, and none is negative."""
    biases: Floats
    """For classes, these are whole too."""


def round_leaves(
    trees: list[Tree], rows: Rows, agreement: float | None, rng: np.random.Generator
) -> Rounding:
    """`agreement` is the share of the rows that must keep their class, or else R squared."""
    trees = [tree.from_zero() for tree in trees]
    probes, best, least = _Probes(trees, rows, rng), None, np.inf
    for rounding, scores in _roundings(trees, probes, bool(rows.classes)):
        if (shortfall := probes.shortfall(scores, agreement)) <= 0:
            return rounding
        if shortfall < least:
            best, least = rounding, shortfall
    if best is None:
        raise InexactError(f"the model's scores do not fit {SCORE_BITS} bits")
    warn(f"Scores of {SCORE_BITS} bits are too coarse to keep all of the model's answers.")
    return best


class _Probes:
    """Real rows and then made-up ones, with their leaves and the original's scores."""

    def __init__(self, trees: list[Tree], rows: Rows, rng: np.random.Generator) -> None:
        most = max(LEAST_ROWS, min(MOST_WALKS // len(trees), MOST_CELLS // rows.features.shape[1]))
        chosen = rng.permutation(len(rows.features))[:most]
        features = rows.features.iloc[chosen]
        real, own = as_matrix(features).T, rows.original.scores(features)
        columns = np.hstack([real, _made_up(real, trees, min(most, MADE_UP_ROWS), rng)])
        self._leaves = [tree.walk(columns) for tree in trees]
        self._shape = columns.shape[1], own.shape[1]
        sums = self.sums(trees)
        # The library's own answers give its base scores, whatever form it keeps them in.
        bases = own - sums[: len(own)]
        self.bases = np.median(bases, axis=0)
        self.scores = sums + self.bases
        noise = NOISE * max(np.abs(own).max(), np.abs(self.bases).max(), sums.max())
        if np.abs(bases - self.bases).max() > noise * (len(trees) + 1):
            raise InexactError(f"this {rows.original.name} model is not the sum of its trees")
        self._is_real, self._classes = np.arange(len(sums)) < len(own), None
        if rows.classes:
            ranked = np.sort(each_class(self.scores))
            self._classes = each_class(self.scores.round(9)).argmax(axis=1)
            self._classes[: len(own)] = rows.answers[chosen]
            # No number of bits is sure to keep a tie, so it counts as a made-up row does.
            self._is_real &= ranked[:, -1] - ranked[:, -2] > noise

    def sums(self, trees: list[Tree]) -> Floats:
        """By row and score, for trees that differ from the first only in their values."""
        sums = np.zeros(self._shape, order="F" if trees[0].values.shape[1] == 1 else "C")
        for tree, leaves in zip(trees, self._leaves, strict=True):
            sums[:, tree.scores] += tree.values.take(leaves, axis=0)
        return sums

    def shortfall(self, scores: Floats, agreement: float | None) -> float:
        """How far these are from keeping the answers: 0 or less if they do."""
        if self._classes is None:
            spread = self.scores[self._is_real].var() or self.scores.var() or 1
            kept = 1 - (scores - self.scores) ** 2 / spread
            goals = [agreement or R_SQUARED] * 2
        else:
            kept = each_class(scores).argmax(axis=1) == self._classes
            goals = [agreement or 1, min(agreement or 1, MADE_UP_AGREEMENT)]
        groups = kept[self._is_real], kept[~self._is_real]
        return max(
            goal - some.mean() for goal, some in zip(goals, groups, strict=True) if len(some)
        )


def _made_up(real: Floats, trees: list[Tree], count: int, rng: np.random.Generator) -> Floats:
    """Each mixes two real rows. Half also have values at thresholds, or just below them."""
    thresholds: dict[int, set[float]] = defaultdict(set)
    for tree in trees:
        for split, *_ in tree.branches.values():
            thresholds[split.column].update(split.thresholds)
    first, second = rng.integers(real.shape[1], size=(2, count))
    made_up = real[:, first]
    for column, values in enumerate(made_up):
        mixed = rng.random(count) < 0.5
        values[mixed] = real[column, second[mixed]]
        if edges := sorted(thresholds[column]):
            moved = np.flatnonzero(rng.random(count // 2) < 0.5)
            values[moved] = rng.choice(np.r_[edges, np.nextafter(edges, -np.inf)], len(moved))
    return made_up


def _roundings(
    trees: list[Tree], probes: _Probes, classify: bool
) -> Iterator[tuple[Rounding, Floats]]:
    """From one bit up, each with the scores that it gives."""
    spans = np.zeros(len(probes.bases))
    for tree in trees:
        spans[tree.scores] += tree.values.max(axis=0)
    widest = max(tree.values.max() for tree in trees) or 1
    for bits in range(1, SCORE_BITS):
        step = widest / (2**bits - 1)
        # Each bit of a tree votes by itself, so they may add up to twice its highest leaf.
        if 2 * spans.max() / step + len(trees) >= 2**SCORE_BITS:
            return
        # Halves go down, so that a leaf which is split evenly still gives the first class.
        whole = [replace(t, values=np.ceil((t.values / step).round(6) - 0.5)) for t in trees]
        sums = probes.sums(whole)
        # The first biases keep ties as they are. The second make up for the mean rounding error.
        for biases in probes.bases / step, (probes.scores / step - sums).mean(axis=0):
            if classify:
                biases = _whole(biases)
            yield Rounding(bits, step, whole, biases), step * (sums + biases)


def _whole(biases: Floats) -> Floats:
    """A lead is above 0 with its bias just if it is with that bias rounded up."""
    return np.ceil(biases.round(6)) if len(biases) == 1 else np.rint(biases - biases.min())
