"""A table made ready to learn from: codes, and a class or a quantity for each row."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import listed, split_target
from gatewood.models.data.read import read_table, read_test_part
from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import is_classes, is_numbers, read_answers
from gatewood.models.encoding.coding import choose_fields, is_identifier
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.matching import quantities
from gatewood.models.encoding.quantising import encode_features, encode_matrix
from gatewood.models.errors import InputError
from gatewood.models.progress import log
from gatewood.models.roles import NO_ROLES, Roles

BANDS = 4
HELD_OUT_SHARE = 0.2


class Split(NamedTuple):
    training: NDArray[np.intp]
    held: NDArray[np.intp]
    method: str
    """How the rows were parted, as a phrase for the user."""


@dataclass(frozen=True)
class Examples:
    encoder: Encoder
    codes: NDArray[np.uint16]
    """One row for each of the encoder's fields, one column for each example."""
    labels: NDArray
    """Each example's index into `classes`, or its quantity."""
    classes: tuple[Any, ...]
    """Empty for a quantity."""
    pictures: NDArray = field(default_factory=lambda: np.empty((0, 0, 0)))
    """Each example's raw values, if they are a picture that training may distort."""

    @property
    def is_truth_table(self) -> bool:
        """Whether the rows list all the inputs that there are, which leaves none to hold out."""
        return 2 ** sum(self.encoder.widths) == np.unique(self.codes, axis=1).shape[1]

    def split(self, share: float, rng: np.random.Generator) -> Split:
        """Rows to learn from, and about a `share` to validate on: of a truth table, all."""
        rows = np.arange(len(self.labels))
        if self.is_truth_table:
            return Split(rows, rows, "all rows")
        held = held_out_rows(self.labels, share, rng)
        return Split(rows[~held], rows[held], "at random")

    def strata(self) -> NDArray[np.intp]:
        """Each example's class, or for a quantity which of a few equally full bands it is in."""
        if self.classes:
            return self.labels
        cuts = np.quantile(self.labels, np.arange(1, BANDS) / BANDS)
        return np.searchsorted(cuts, self.labels)

    def encode_pictures(self, pictures: NDArray) -> NDArray[np.uint16]:
        return encode_matrix(self.encoder, pictures.reshape(len(pictures), -1))[0]


def read_examples(
    table: Table,
    target: str | None,
    task: str | None = None,
    image: tuple[int, int] | None = None,
    roles: Roles = NO_ROLES,
) -> Examples:
    """The rows that have a target. `task` is "classify", "regress", or None to go by the target.

    With `image`, each row is a picture of that height and width.
    """
    features, column = split_target(table, target)
    known, labels, classes = read_answers(column, task)
    frame = features.frame if known.all() else features.frame[known]
    encoder = choose_encoder(table, frame, column.name, roles)
    examples = Examples(encoder, encode_features(encoder.fields, frame)[0], labels, classes)
    return replace(examples, pictures=_pictures(frame, *image)) if image else examples


def choose_encoder(
    table: Table, features: pd.DataFrame, target: Any, roles: Roles = NO_ROLES
) -> Encoder:
    """A field for each of the table's features that can tell something about a new row."""
    identifiers = [name for name, column in features.items() if is_identifier(column)]
    fields = choose_fields(features.drop(columns=identifiers) if identifiers else features)
    if not fields and all(is_numbers(features[name]) for name in identifiers):
        # With nothing else to go by, a count is the x of a table of f(x).
        identifiers, fields = [], choose_fields(features)
    if identifiers:
        log.info("Leaving out %s, which only names or counts the rows.", listed(identifiers))
    if not fields:
        raise InputError("no column varies, so there is nothing to learn from")
    return Encoder(
        fields=tuple(fields),
        columns=tuple(features.columns),
        identifiers=tuple(identifiers),
        named=table.named,
        target=target,
        target_position=None if target is None else list(table.frame.columns).index(target),
    )


def _pictures(frame: pd.DataFrame, height: int, width: int) -> NDArray:
    if height * width != frame.shape[1]:
        raise InputError(
            f"a picture of {height} x {width} has {height * width:,} pixels, but the data has "
            f"{frame.shape[1]:,} columns beside its target"
        )
    pixels = frame.to_numpy()
    if pixels.dtype.kind not in "biuf" or not np.isfinite(pixels).all():
        raise InputError("every pixel of a picture must be a number, and none may be missing")
    kind = np.uint8 if pixels.dtype == np.uint8 else np.float32
    return np.ascontiguousarray(pixels, kind).reshape(-1, height, width)


def held_out_rows(labels: NDArray, share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random share of each class, which never takes a class's last row. Label -1 stays in.

    Quantities count as one class, and NaN stays in.
    """
    if labels.dtype.kind == "f":
        labels = -np.isnan(labels).astype(int)
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    held = np.diff(np.floor(np.arange(len(labels) + 1) * share)) > 0
    first_of_class = np.diff(labels[order], prepend=-2) != 0
    result = np.empty(len(labels), bool)
    result[order] = held & ~first_of_class & (labels[order] >= 0)
    return result


def training_and_test(
    data: str | Path,
    target: str | None,
    seed: int,
    task: str | None = None,
    roles: Roles = NO_ROLES,
) -> tuple[Table, Table, str]:
    """The data's own two parts, or else its rows split so that a share is held out; and how."""
    table, test = read_table(data, part="train"), read_test_part(data)
    if test is not None:
        return table, test, "the data's own test part"
    _, answers = split_target(table, target)
    labels = pd.factorize(answers)[0] if is_classes(answers, task) else quantities(answers)
    held = held_out_rows(labels, HELD_OUT_SHARE, np.random.default_rng(seed))
    if not held.any():
        raise InputError(
            "there are no rows to spare for a test; check that --target names the right column"
        )
    return (
        replace(table, frame=table.frame[~held]),
        replace(table, frame=table.frame[held]),
        "at random",
    )
