"""Reading a target column as classes or as a quantity."""

from math import gcd
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import listed
from gatewood.models.encoding.coding import plain
from gatewood.models.encoding.matching import quantities
from gatewood.models.errors import InputError
from gatewood.models.progress import warn

MOST_CLASSES = 1000
MOST_NUMBERED_CLASSES = 100
"""A target of whole numbers with more values than this is taken for a quantity."""
FEW_CLASSES, MANY_CLASSES = 10, 20
"""Past the first, amounts are a quantity if the columns follow their order. Past the second, also
if they go up in steps, as prices do."""
MOST_COMPARED = 64
BANDS = 4


class Answers(NamedTuple):
    known: NDArray[np.bool_]
    """Which rows have an answer to learn from."""
    labels: NDArray
    """For each of those, its index into `classes`, or its quantity."""
    classes: tuple[Any, ...]


def read_answers(
    column: pd.Series, task: str | None, features: pd.DataFrame | None = None
) -> Answers:
    """`task` is "classify", "regress", or None to go by the values."""
    if task not in (None, "classify", "regress"):
        raise InputError(f"task is {task!r}; choose 'classify' or 'regress'")
    classify = is_classes(column, task, features)
    if not classify:
        column = pd.Series(quantities(column), name=column.name)
    known = column.notna().to_numpy(copy=True)
    if not known.all():
        warn(f"Leaving out {(~known).sum():,} rows that have no {column.name!r} to learn from.")
    if classify:
        return Answers(known, *_classes(column[known], task))
    return Answers(known, _quantity(column[known]), ())


def is_classes(answers: pd.Series, task: str | None, features: pd.DataFrame | None = None) -> bool:
    if task or not is_numbers(answers):
        return task != "regress"
    values = answers.dropna().unique()
    if len(values) > MOST_NUMBERED_CLASSES or not all(float(v).is_integer() for v in values):
        return False
    numbers = sorted(map(int, values))
    if len(numbers) <= FEW_CLASSES:
        return True
    step = gcd(*(number - numbers[0] for number in numbers))
    if step == 1 and numbers[0] in (0, 1) and numbers[-1] < 2 * len(numbers):
        return True
    if step > 1 and len(numbers) > MANY_CLASSES:
        return False
    return features is None or not _follows_order(features, answers)


def _follows_order(features: pd.DataFrame, answers: pd.Series) -> bool:
    """Whether some column's mean changes smoothly from each value of the target to the next.

    For classes in no order, von Neumann's ratio is 1, give or take 1 / sqrt(classes).
    """
    columns = features.select_dtypes("number")
    columns = columns.iloc[:, :: 1 + columns.shape[1] // MOST_COMPARED]
    means = columns.rank().astype(float).groupby(answers.to_numpy(float, na_value=np.nan)).mean()
    ratios = (means.diff() ** 2).mean() / (2 * means.var())
    deviations, least_ratio = 4.5, 0.15
    return bool((ratios < max(least_ratio, 1 - deviations / len(means) ** 0.5)).any())


def strata_of(labels: NDArray) -> NDArray[np.intp]:
    """Each row's class, or for a quantity its band: the quartiles, cut again at any wide gaps."""
    if labels.dtype.kind != "f":
        return labels
    levels, cuts = np.unique(labels), np.quantile(labels, np.arange(1, BANDS) / BANDS)
    gaps = np.diff(levels)
    widest = np.argsort(-gaps, kind="stable")[:BANDS]
    wide = widest[gaps[widest] > np.ptp(cuts)]
    return np.unique_inverse(np.searchsorted(np.union1d(cuts, levels[wide]), labels))[1]


def is_numbers(answers: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(answers) and not pd.api.types.is_bool_dtype(answers)


def _quantity(answers: pd.Series) -> NDArray[np.float64]:
    least, most = answers.min(), answers.max()
    if least == most:
        raise InputError(
            f"the target {answers.name!r} is always {least:g}, so there is nothing to learn from "
            f"its {len(answers):,} sample{'s' * (len(answers) > 1)}; name another with --target"
        )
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
    return np.argsort(order)[labels], tuple(classes[i] for i in order)
