"""The last step of training any classifier: its decision points, and what its scores mean."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.chances import fit_chances
from gatewood.models.decision import margins
from gatewood.models.progress import log, warn
from gatewood.models.rare import Parts, class_error, decision_shifts, is_detection, rare_classes
from gatewood.models.scoring import Scoring

Classifier = TypeVar("Classifier", bound=Scoring)
LEAST_WEIGHT = 1e-6
"""As a share of the largest. A weight of 0 would ask for an endless bias."""
FEW_GROUPS = 5
DIGITS = 6


class Decider:
    """Works on the rows `parts.deciding` of examples that have `labels`, `classes` and `groups`."""

    def __init__(self, examples: Any, parts: Parts, aim: Aim = NO_AIM) -> None:
        self._rows, self._aim, self._unseen = parts.deciding, aim, parts.unseen
        self._labels, self._rare = examples.labels[self._rows], rare_classes(examples.labels)
        self._detected = int(self._rare[0]) if is_detection(examples.labels) else None
        self._others, self._groups = self._labels != aim.positive, None
        if aim.false_alarms:
            held, name = f"{self._others.sum():,} rows", examples.classes[aim.positive]
            log.info("False alarms of %r are counted on %s that do not fit the model.", name, held)
            if examples.groups is not None:
                self._groups = np.unique_inverse(examples.groups[self._rows][self._others])[1]
                if (count := int(self._groups.max()) + 1) < FEW_GROUPS:
                    warn(
                        f"The rate of false alarms is set on only {count} group{'s' * (count > 1)}"
                        ", so on a new group it may be far off. Record more groups."
                    )

    def decide(
        self, model: Classifier, totals_of: Callable[[NDArray], NDArray], step: float
    ) -> Classifier:
        """`totals_of` gives the model's scores for some examples' indices, by row and class.

        `step` is the log odds for which a score of one stands on new rows, as far as training
        knows. Where the rows did not fit the model, they correct it.
        """
        aim, offsets = self._aim, np.zeros(model.answer.classes)
        totals = np.empty((len(offsets), 0), np.int64)
        if self._rare.size or aim.false_alarms:
            totals = totals_of(self._rows).T.astype(np.int64)
        if self._unseen:
            sharpening, offsets = fit_chances(step * totals, self._labels)
            step *= sharpening
        if aim.class_weight:
            shifts = _weighted_shifts(np.array(aim.class_weight), step, offsets)
        else:
            shifts = decision_shifts(totals, self._labels, self._rare)
        if aim.false_alarms and aim.positive is not None:
            others = margins(totals + shifts[:, None], aim.positive)[self._others]
            shifts[aim.positive] -= alarm_cut(others, aim.false_alarms, self._groups)
        offsets = (offsets - step * shifts).round(DIGITS)
        return model.shifted(shifts).deciding(
            unsure=aim.unsure,
            positive=aim.positive,
            false_alarms=aim.false_alarms,
            step=float(f"{step:.{DIGITS}g}"),
            offsets=tuple(offsets.tolist()) if offsets.any() else (),
        )

    def error(self, answers: NDArray) -> float:
        """The share of the rows' alarms missed, or of their weight lost, or as `class_error`."""
        aim, wrong = self._aim, answers != self._labels
        if aim.false_alarms and self._labels.max() == 1:
            return float(wrong[~self._others].sum() / max(1, (~self._others).sum()))
        if aim.class_weight:
            weights = np.array(aim.class_weight)[self._labels] + LEAST_WEIGHT
            return float(np.average(wrong, weights=weights))
        return class_error(answers, self._labels, self._detected)


def _weighted_shifts(weights: NDArray, step: float, offsets: NDArray) -> NDArray[np.int64]:
    """The class with the highest chance times weight is to win."""
    shifts = (np.log((weights / weights.max()).clip(LEAST_WEIGHT)) + offsets) / step
    # The second of two loses a tie, so any part of a step in its favour needs a whole one.
    return (np.ceil if len(weights) == 2 else np.rint)(shifts - shifts[0]).astype(np.int64)


def alarm_cut(scores: NDArray, rate: float, groups: NDArray | None = None) -> int:
    """The lowest whole number that a new row's score exceeds with a chance of at most `rate`.

    A new row is as likely to take any of the n + 1 places among n rows, which bounds that chance
    with or without ties. A new group strays further than a few groups do from their own mean, so
    those are first moved apart, to the variance of Student's prediction.
    """
    if groups is not None:
        means, count = np.bincount(groups, scores) / np.bincount(groups), groups.max() + 1
        stretch = np.sqrt((count + 1) / max(1, count - 3)) - 1
        scores = scores + np.rint(stretch * (means - means.mean()))[groups]
    allowed = int(rate * (len(scores) + 1) + 1e-9) - 1
    return int(np.sort(scores)[::-1][max(0, allowed)])
