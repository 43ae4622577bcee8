"""A table made ready for a classifier to learn from: codes, and a class for each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.coding import choose_fields, encode_features, is_identifier, plain
from gatewood.models.data.columns import listed, split_target
from gatewood.models.data.table import Table
from gatewood.models.encoder import Encoder
from gatewood.models.errors import InputError
from gatewood.models.progress import log

MOST_CLASSES = 1000
MOST_NUMBERED_CLASSES = 100
"""A target of whole numbers with more values than this is taken for a quantity."""
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Examples:
    encoder: Encoder
    codes: NDArray[np.uint16]
    """One row for each of the encoder's fields, one column for each example."""
    labels: NDArray[np.intp]
    classes: tuple[Any, ...]


def read_examples(table: Table, target: str | None, task: str | None = None) -> Examples:
    """The rows that have a target. With `task` at "classify", any target is taken as classes."""
    features, answers = split_target(table, target)
    frame = features.frame
    if blank := int(answers.isna().sum()):
        log.info("Leaving out %s rows in which %r is missing.", f"{blank:,}", answers.name)
        frame, answers = frame[answers.notna()], answers.dropna()
    labels, classes = _classes(answers, task)
    if identifiers := [name for name, column in frame.items() if is_identifier(column)]:
        log.info("Leaving out %s, which only names or counts the rows.", listed(identifiers))
    fields = choose_fields(frame.drop(columns=identifiers) if identifiers else frame)
    if not fields:
        raise InputError(f"no column varies, so there is nothing to predict {answers.name!r} from")
    encoder = Encoder(
        fields=tuple(fields),
        columns=tuple(frame.columns),
        identifiers=tuple(identifiers),
        named=table.named,
        target=str(answers.name),
        target_position=list(table.frame.columns).index(answers.name),
    )
    return Examples(encoder, encode_features(fields, frame)[0], labels, classes)


def _classes(answers: pd.Series, task: str | None) -> tuple[NDArray[np.intp], tuple[Any, ...]]:
    labels, values = pd.factorize(answers)
    classes = [plain(value) for value in values.tolist()]
    if pd.api.types.is_numeric_dtype(answers) and not pd.api.types.is_bool_dtype(answers):
        whole = all(float(value).is_integer() for value in classes)
        if task is None and not (whole and len(classes) <= MOST_NUMBERED_CLASSES):
            raise InputError(
                f"the target {answers.name!r} looks like a quantity ({len(classes):,} different "
                "numbers), and a forest predicts classes; name another column with --target, or "
                "take each number as a class with --task classify"
            )
        classes = [int(value) for value in classes] if whole else classes
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"the target {answers.name!r} has {len(classes):,} class{'es' * (len(classes) != 1)} "
            f"({listed(classes, most=4)}), and training takes 2 to {MOST_CLASSES:,}; "
            "name another column with --target"
        )
    order = sorted(range(len(classes)), key=lambda i: (isinstance(classes[i], str), classes[i]))
    log.info("Taking %r as %d classes, from %s rows.", answers.name, len(order), f"{len(labels):,}")
    return np.argsort(order)[labels], tuple(classes[i] for i in order)


def held_out_rows(labels: NDArray, share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random share of each class, which never takes a class's last row. Label -1 stays in."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    held = np.diff(np.floor(np.arange(len(labels) + 1) * share)) > 0
    first_of_class = np.diff(labels[order], prepend=-2) != 0
    result = np.empty(len(labels), bool)
    result[order] = held & ~first_of_class & (labels[order] >= 0)
    return result


def hold_out(table: Table, target: str | None, seed: int) -> tuple[Table, Table]:
    """The table as rows to train on and rows to test on."""
    labels, _ = pd.factorize(split_target(table, target)[1])
    held = held_out_rows(labels, HELD_OUT_SHARE, np.random.default_rng(seed))
    return replace(table, frame=table.frame[~held]), replace(table, frame=table.frame[held])
