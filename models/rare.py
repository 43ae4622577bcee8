"""Rare classes: the rows that a trainer must keep for them, and the point at which to answer one.

Answering with the likeliest class gives the best accuracy, but may never find a rare one.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.errors import InputError
from gatewood.models.progress import log

RARE_SHARE = 0.2
"""A class is rare below this share of an even split: for two classes, a tenth of the rows."""
FEW_ROWS, MOST_REPEATS = 32, 16
"""A rare class is repeated up to so many rows, or else no penalty on size lets it be learned."""
DECISION_SHARE = 0.25
"""The share held out where a decision point is chosen on it, which few rare rows must show."""
HELD_ALARMS, MOST_HELD_SHARE = 10, 0.5
"""For a low rate of false alarms more is held out, until so many of them are to be expected."""
LEAST_HELD_ROWS = 6
"""Fewer rows of a rare class say nothing about a model, and training cannot spare them."""
MOST_VALIDATION_ROWS, MOST_DECISION_ROWS = 8192, 65_536
NEARLY_BEST = 0.1
"""Cuts within this share of F1 x (1 - F1) of the best are as good, for all that the rows show."""
CLEAN_F1 = 0.8
"""Among several classes, a rare one is favoured only if it can be found this well."""


class Parts(NamedTuple):
    """The rows for each stage of training."""

    training: NDArray[np.intp]
    held: NDArray[np.intp]
    """These judge a size or a setting, on models that learned from `training`."""
    final: NDArray[np.intp]
    """The model that is kept learns from these."""
    deciding: NDArray[np.intp]
    """Its decision points are chosen on these."""
    unseen: bool = False
    """Whether `deciding` is a fair sample of rows that are not in `final`."""


def rare_classes(labels: NDArray) -> NDArray[np.intp]:
    """A quantity has none."""
    counts = np.bincount(labels) if labels.dtype.kind != "f" else np.ones(1)
    return np.flatnonzero((counts > 0) & (counts < RARE_SHARE * counts.mean()))


def is_detection(labels: NDArray) -> bool:
    """Whether there are two classes, and one is rare."""
    return bool(labels.max() == 1 and rare_classes(labels).size)


def repeats(labels: NDArray) -> NDArray[np.intp]:
    """How many times a trainer should count each row."""
    times = np.ones(len(labels), np.intp)
    for rare in rare_classes(labels):
        rows = labels == rare
        times[rows] = min(-(-FEW_ROWS // rows.sum()), MOST_REPEATS)
    return times


def sample(rows: NDArray, labels: NDArray, most: int, rng: np.random.Generator) -> NDArray:
    """At most so many of the rows, at random, but with all of a class that has few."""
    rows = rng.permutation(rows)
    return rows[np.argsort(-repeats(labels)[rows], kind="stable")[:most]]


def part_rows(examples: Any, share: float, rng: np.random.Generator, aim: Aim = NO_AIM) -> Parts:
    """About a `share` is held. A table or a rare class too small to part is on both sides."""
    labels, rows = examples.labels, np.arange(len(examples.labels))
    apart = bool(aim.false_alarms) or is_detection(labels)
    share = DECISION_SHARE if apart else min(share, MOST_VALIDATION_ROWS / len(rows))
    if aim.false_alarms:
        wanted = HELD_ALARMS / aim.false_alarms / np.count_nonzero(labels != aim.positive)
        share = min(max(share, wanted), MOST_HELD_SHARE)
    training, held, method, _ = examples.split(share, rng)
    log.info("Validation rows: %s.", method)
    if aim.false_alarms:
        _check_rate(aim.false_alarms, int(np.sum(labels[held] != aim.positive)))
    held = held if held.size else training
    for rare in rare_classes(labels):
        least = min(np.count_nonzero(labels[side] == rare) for side in (training, held))
        if least < LEAST_HELD_ROWS:
            if aim.false_alarms and rare != aim.positive:
                continue
            training, held = (np.union1d(side, rows[labels == rare]) for side in (training, held))
            apart = False
    if apart or aim.false_alarms:
        return Parts(training, held, training, held, apart)
    # A child generator leaves the trainer's own stream as it was.
    return Parts(training, held, rows, sample(rows, labels, MOST_DECISION_ROWS, rng.spawn(1)[0]))


def _check_rate(rate: float, held: int) -> None:
    if held < (needed := ceil(1 / rate - 1e-9) - 1):
        raise InputError(
            f"a rate of {rate:g} false alarms can only be shown on {needed:,} or more held-back "
            f"rows that are no alarm, and there are {held:,} to spare; give more rows, or a "
            "higher --false-alarms"
        )


def f1_score(found: NDArray[np.bool_], wanted: NDArray[np.bool_]) -> float:
    return float(2 * np.count_nonzero(found & wanted) / max(1, found.sum() + wanted.sum()))


def class_error(answers: NDArray, labels: NDArray, detected: int | None) -> float:
    """The share of wrong answers, or 1 - F1 if there is a class to be `detected`."""
    if detected is None:
        return float(np.mean(answers != labels))
    return 1 - f1_score(answers == detected, labels == detected)


def best_cut(scores: NDArray, wanted: NDArray[np.bool_]) -> float:
    """The score above which to answer yes, for the best F1. It lies midway between two scores."""
    values, places = np.unique(scores, return_inverse=True)
    if len(values) == 1:
        return float(values[0] + 0.5)
    hits, found = (np.bincount(places, weights)[:0:-1].cumsum()[::-1] for weights in (wanted, None))
    f1 = 2 * hits / (found + wanted.sum())
    good = np.flatnonzero(f1 >= f1.max() * (1 - NEARLY_BEST * (1 - f1.max())))
    middle = good[(len(good) - 1) // 2]
    return float(values[middle : middle + 2].mean())


def decision_shifts(scores: NDArray, labels: NDArray, rare: NDArray) -> NDArray:
    """What to add to each class's row of `scores`, so that the `rare` classes are found.

    The highest score answers, and the first on a tie. Whole scores get whole shifts.
    """
    shifts, whole = np.zeros(len(scores), scores.dtype), scores.dtype.kind == "i"
    for candidate in rare:
        others = scores + shifts[:, None]
        others[candidate] = others.min() - 1
        leads, wanted = scores[candidate] - others.max(axis=0), labels == candidate
        if whole:
            leads = leads + np.where(candidate < others.argmax(axis=0), 0.5, -0.5)
        cut = best_cut(leads, wanted)
        before, after = f1_score(leads > 0, wanted), f1_score(leads > cut, wanted)
        if len(scores) == 2 or (after > before and after >= CLEAN_F1):
            shifts[candidate] = -round(cut) if whole else -cut
    return shifts
