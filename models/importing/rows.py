"""The user's rows, matched to the columns, categories and classes of an imported model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype
from scipy.optimize import linear_sum_assignment

from gatewood.models.data.columns import find_column, listed, locate_columns, match_labels
from gatewood.models.data.table import Table
from gatewood.models.data.values import labels_in, numbers_in
from gatewood.models.encoding.answers import read_answers
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import Field
from gatewood.models.encoding.settling import settle
from gatewood.models.errors import InputError
from gatewood.models.importing.original import Original
from gatewood.models.progress import log, warn

DEVIATIONS = 4
"""Another order of the classes must be right more often by so many standard deviations."""


@dataclass(frozen=True)
class Rows:
    original: Original
    table: Table
    """Settled, as training would have it."""
    target: str | None
    features: pd.DataFrame
    """As the original takes them, under the table's names."""
    answers: NDArray
    """The original's."""
    classes: tuple[Any, ...]
    """In the original's order, under the names that the table has for them."""
    truth: NDArray | None = None
    """The table's own answers, if it has any, as `Encoder.truth` gives them."""

    @classmethod
    def read(
        cls, original: Original, given: Table, target: str | None, ignore: tuple[str, ...]
    ) -> Self:
        columns, target = _find_columns(original, given, target, ignore)
        table = settle(given, target, "classify" if original.classes else "regress")
        known = original.categories(table.frame[columns])
        categories = {columns[index]: names for index, names in known.items()}
        features = _features(original, given, table, columns, categories)
        answers, classes = original.answers(features), original.classes
        if not np.isfinite(answers).all():
            raise InputError(f"{original.name} gives no finite answer for some of the rows")
        if classes and _has_answers(table, target):
            classes = _class_names(original, table.frame[target], answers)
        return cls(original, table, target, features, answers, classes)._with_truth()

    def others(self, given: Table) -> Self:
        """More rows with the same columns, such as a file's test part."""
        table = settle(given, self.target, "classify" if self.classes else "regress")
        features = _features(self.original, given, table, list(self.features), self.categories)
        answers = self.original.answers(features)
        return replace(self, table=table, features=features, answers=answers)._with_truth()

    def _with_truth(self) -> Self:
        is_known = _has_answers(self.table, self.target)
        truth = self.encoder(()).truth(self.table, self.classes) if is_known else None
        return replace(self, truth=truth)

    @property
    def categories(self) -> dict[str, list]:
        """By column, those that the original numbers."""
        return {
            str(name): column.cat.categories.tolist()
            for name, column in self.features.items()
            if column.dtype == "category" and not self.original.takes_text
        }

    @property
    def unread(self) -> tuple[str, ...]:
        names = self.table.frame.columns
        return tuple(name for name in names if name != self.target and name not in self.features)

    def encoder(self, fields: tuple[Field, ...]) -> Encoder:
        table, names = self.table, list(self.table.frame.columns)
        return Encoder(
            fields=fields,
            columns=tuple(name for name in names if name != self.target),
            identifiers=self.unread,
            named=table.named,
            target=self.target,
            target_position=None if self.target is None else names.index(self.target),
            notations=table.notations,
            levels=table.levels,
        )


def _has_answers(table: Table, target: str | None) -> bool:
    return target is not None and bool(table.frame[target].notna().any())


def _find_columns(
    original: Original, table: Table, target: str | None, ignore: tuple[str, ...]
) -> tuple[list[str], str | None]:
    """The table's column for each of the original's, and its target: by default the last other."""
    target = find_column(table, target, "to use as the target") if target else table.target
    aside = [target, *(find_column(table, name, "to ignore") for name in ignore)]
    names = list(table.frame.columns)
    rest = [name for name in names if name not in aside]
    if original.columns and table.named:
        columns = [names[at] for at in locate_columns(table, original.columns, True, None, None)[1]]
        if taken := [name for name in columns if name in aside]:
            raise InputError(f"the model reads {taken[0]!r}, so it can't be the target or ignored")
    else:
        count = original.column_count or len(rest)
        if not count <= len(rest) <= count + (target is None):
            raise InputError(
                f"the model takes {count:,} columns, by position, but the data has {len(rest):,}"
                f"{' beside its target' * bool(target)}; give those that it was trained on, and "
                "name any others with --target and --ignore"
            )
        columns = rest[:count]
    spare = [name for name in rest if name not in columns]
    if not original.classes:
        spare = [name for name in spare if is_numeric_dtype(table.frame[name])]
    if target is None and spare:
        target = spare[-1]
        log.info("Taking %r as the target.", target)
    return columns, target


def _features(
    original: Original, given: Table, table: Table, columns: list[str], categories: dict[str, list]
) -> pd.DataFrame:
    if original.takes_text:
        return given.frame[columns]
    features = {}
    for name in columns:
        if name in categories:
            labels = labels_in(given, name, categories[name])
            codes = match_labels(labels, categories[name])
            if labels.notna().any() and (codes < 0).all():
                raise InputError(
                    f"column {name!r} has none of the model's categories, which are "
                    f"{listed(categories[name])}; give the data that the model was trained on"
                )
            features[name] = pd.Categorical.from_codes(codes, categories[name])
        else:
            features[name] = _numbers(table, name)
    return pd.DataFrame(features)


def _numbers(table: Table, name: str) -> NDArray[np.float64]:
    if is_numeric_dtype(column := table.frame[name]):
        return column.to_numpy(float, na_value=np.nan)
    try:
        return numbers_in(table, name, None).to_numpy(float, na_value=np.nan)
    except InputError as error:
        raise InputError(
            f"the model knows {name!r} only as numbers, but the data has "
            f"{listed(column.dropna().unique().tolist(), most=3)}; give the numbers or codes that "
            "it was trained on"
        ) from error


def _class_names(original: Original, labels: pd.Series, answers: NDArray) -> tuple[Any, ...]:
    """Numbered classes take the labels, sorted as encoders have them, unless the answers object."""
    own, count = original.classes, len(original.classes)
    are_own = (match_labels(labels.dropna(), own) >= 0).all()
    if own != tuple(range(count)) or labels.nunique() != count:
        if are_own:
            return own
        raise InputError(
            f"the model's classes are {listed(own)}, but {labels.name!r} has "
            f"{listed(labels.dropna().unique().tolist())}; give rows of every class, and name "
            "their column with --target, or leave it out with --ignore"
        )
    _, truth, names = read_answers(labels.dropna(), "classify")
    answers = answers[labels.notna().to_numpy()]
    confusion = np.bincount(answers * count + truth, minlength=count**2).reshape(count, count)
    order = linear_sum_assignment(confusion, maximize=True)[1]
    gains = (order[answers] == truth).astype(int) - (answers == truth)
    if not are_own and gains.sum() > DEVIATIONS * np.count_nonzero(gains) ** 0.5:
        names = tuple(names[index] for index in order)
        warn(f"The model only numbers its classes. By its answers, they are {listed(names)}.")
    elif not are_own:
        log.info("The model only numbers its classes. Taking them as %s.", listed(names))
    return names
