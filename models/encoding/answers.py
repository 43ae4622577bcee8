"""Reading a target column as classes or as a quantity."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import listed
from gatewood.models.encoding.coding import plain
from gatewood.models.encoding.matching import quantities
from gatewood.models.errors import InputError
from gatewood.models.progress import log

MOST_CLASSES = 1000
MOST_NUMBERED_CLASSES = 100
"""A target of whole numbers with more values than this is taken for a quantity."""
WILD_GAP = 10
"""In widths of the range of the values on its near side."""


class Answers(NamedTuple):
    known: NDArray[np.bool_]
    """Which rows have an answer to learn from."""
    labels: NDArray
    """For each of those, its index into `classes`, or its quantity."""
    classes: tuple[Any, ...]


def read_answers(column: pd.Series, task: str | None) -> Answers:
    """`task` is "classify", "regress", or None to go by the values."""
    if task not in (None, "classify", "regress"):
        raise InputError(f"task is {task!r}; choose 'classify' or 'regress'")
    classify = is_classes(column, task)
    if not classify:
        column = pd.Series(quantities(column), name=column.name)
    known = column.notna().to_numpy(copy=True)
    if not known.all():
        log.info("%s rows have no %r to learn from.", f"{(~known).sum():,}", column.name)
    if classify:
        return Answers(known, *_classes(column[known], task))
    if len(wild := _wild(column[known])):
        log.info(
            "Leaving out %s of %r: far from all its other values.",
            listed(wild.tolist(), most=4),
            column.name,
        )
        known[wild.index] = False
    return Answers(known, _quantity(column[known]), ())


def is_classes(answers: pd.Series, task: str | None) -> bool:
    if task or not is_numbers(answers):
        return task != "regress"
    values = answers.dropna().unique()
    return len(values) <= MOST_NUMBERED_CLASSES and all(float(v).is_integer() for v in values)


def is_numbers(answers: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(answers) and not pd.api.types.is_bool_dtype(answers)


def _wild(answers: pd.Series) -> pd.Series:
    """The few values beyond a gap so wide that, under squared error, they alone would count."""
    levels = np.unique(answers)
    if len(levels) < 10:
        return answers[:0]
    tail = 1 + min(len(levels) // 10, len(answers) // 200)
    low, high = levels[tail], levels[-1 - tail]
    for level in levels[-tail:]:
        high = level if level - high <= WILD_GAP * (high - low) else high
    for level in levels[tail - 1 :: -1]:
        low = level if low - level <= WILD_GAP * (high - low) else low
    return answers[~answers.between(low, high)]


def _quantity(answers: pd.Series) -> NDArray[np.float64]:
    least, most = answers.min(), answers.max()
    if least == most:
        raise InputError(
            f"the target {answers.name!r} is always {least:g}, so there is nothing to learn from "
            f"its {len(answers):,} sample{'s' * (len(answers) > 1)}; name another with --target"
        )
    rows = f"{len(answers):,}"
    log.info("Taking %r as a quantity of %g to %g, from %s rows.", answers.name, least, most, rows)
    return answers.to_numpy()


def _classes(answers: pd.Series, task: str | None) -> tuple[NDArray[np.intp], tuple[Any, ...]]:
    labels, values = pd.factorize(answers)
    classes = [plain(value) for value in values.tolist()]
    if is_numbers(answers) and all(float(value).is_integer() for value in classes):
        classes = [int(value) for value in classes]
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"the target {answers.name!r} has {len(classes):,} class{'es' * (len(classes) != 1)} "
            f"({listed(classes, most=4)}), and training takes 2 to {MOST_CLASSES:,}; "
            "name another column with --target"
        )
    if task is None and np.count_nonzero(np.bincount(labels) == 1) > max(20, len(labels) / 2):
        raise InputError(
            f"most rows have a value of {answers.name!r} to themselves "
            f"({listed(classes, most=4)}); name another column with --target, or say what this "
            "one is with --task"
        )
    order = sorted(range(len(classes)), key=lambda i: (isinstance(classes[i], str), classes[i]))
    log.info("Taking %r as %d classes, from %s rows.", answers.name, len(order), f"{len(labels):,}")
    return np.argsort(order)[labels], tuple(classes[i] for i in order)
