"""A table made ready to learn from: codes, and a class or a quantity for each row."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import find_target, listed, split_target
from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import read_answers, strata_of
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.inputs import Inputs, choose_inputs
from gatewood.models.encoding.quantising import encode_features, encode_matrix
from gatewood.models.encoding.settling import settle
from gatewood.models.encoding.slips import find_slips
from gatewood.models.errors import InputError
from gatewood.models.progress import log, warn
from gatewood.models.roles import NO_ROLES, Roles
from gatewood.models.splits import Split, Splitter

HELD_OUT_SHARE = 0.2
VALIDATION_BLOCKS = 4
"""A test asks how a model will do later. Validation compares models, so it samples all times."""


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
    times: NDArray | None = None
    groups: NDArray[np.intp] | None = None
    rows: NDArray[np.intp] | None = None
    """Each example's index in the table that it was read from."""

    def take(self, indices: NDArray) -> "Examples":
        arrays = {name: getattr(self, name) for name in ("labels", "times", "groups", "rows")}
        taken = {name: array[indices] for name, array in arrays.items() if array is not None}
        pictures = self.pictures[indices] if self.pictures.size else self.pictures
        return replace(self, codes=self.codes.take(indices, axis=1), pictures=pictures, **taken)

    @property
    def is_truth_table(self) -> bool:
        """Whether new rows could only repeat these, which leaves none to hold out."""
        return self._splitter.is_truth_table

    def split(self, share: float, rng: np.random.Generator) -> Split:
        """Rows to learn from, and about a `share` to validate on: of a truth table, all."""
        return self._splitter.split(share, rng, VALIDATION_BLOCKS)

    def check(self, table: Table) -> None:
        """Fail if a model of these could not be scored on the table."""
        self.encoder.truth(table, self.classes)
        if declared := self.encoder.declared:
            replace(self.encoder, fields=declared).codes(table)

    def strata(self) -> NDArray[np.intp]:
        """Each example's class, or for a quantity its band."""
        return self._splitter.strata

    def encode_pictures(self, pictures: NDArray) -> NDArray[np.uint16]:
        others = self.encoder.identifiers
        pixels = tuple(name for name in self.encoder.columns if name not in others)
        rows = pictures.reshape(len(pictures), -1)
        return encode_matrix(replace(self.encoder, columns=pixels), rows)[0]

    @cached_property
    def _splitter(self) -> Splitter:
        strata = strata_of(self.labels)
        return Splitter(self.codes, strata, bool(self.classes), self.times, self.groups)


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
    rows, inputs, labels, classes = _labelled(table, target, task, roles)
    span = f"a quantity of {labels.min():g} to {labels.max():g}"
    kind = f"{len(classes)} classes" if classes else span
    log.info("Taking %r as %s, from %s rows.", inputs.target, kind, f"{len(labels):,}")
    examples = replace(_examples(inputs, labels, classes), rows=rows)
    return replace(examples, pictures=_pictures(inputs.features, *image)) if image else examples


def hold_out(
    table: Table, target: str | None, seed: int, task: str | None = None, roles: Roles = NO_ROLES
) -> tuple[Table, Table, str]:
    """Rows to train on, rows to test on, and how they were parted. `target` None means none."""
    table = settle(table, target, task or table.task)
    if target is None:
        rows = np.arange(len(table))
        examples = _examples(choose_inputs(table, None, roles), np.zeros(len(table)), ())
    else:
        rows, inputs, labels, classes = _labelled(table, target, task, roles)
        examples = _examples(inputs, labels, classes)
        # A part of the rows might pass for the other kind of target.
        table = replace(table, task="classify" if examples.classes else "regress")
    split = held_out_split(examples._splitter, seed)
    return table.take(rows[split.training]), table.take(rows[split.held]), split.method


def held_out_split(splitter: Splitter, seed: int) -> Split:
    """The rows for a test, which must be some, and whole groups if there are groups."""
    split = splitter.split(HELD_OUT_SHARE, np.random.default_rng(seed))
    if splitter.groups is not None and not (split.by_group or splitter.is_truth_table):
        raise InputError(
            "no group can be held out, since each has the only rows of some class; "
            "record each class in several groups, or give no groups"
        )
    if not len(split.held):
        raise InputError(
            "there are no rows to spare for a test; check that --target names the right column"
        )
    return split


def _labelled(
    table: Table, target: str | None, task: str | None, roles: Roles
) -> tuple[NDArray[np.intp], Inputs, NDArray, tuple[Any, ...]]:
    """The rows whose answers are there and are no slips, with their inputs, labels and classes."""
    table = settle(table, find_target(table, target), task or table.task)
    features, column = split_target(table, target)
    known, labels, classes = read_answers(column, task or table.task, features.frame)
    rows = np.flatnonzero(known)

    def inputs_of(rows: NDArray, labels: NDArray) -> Inputs:
        part = table if len(rows) == len(table) else table.take(rows)
        return choose_inputs(part, column.name, roles, strata_of(labels), bool(classes))

    inputs = inputs_of(rows, labels)
    if not classes and len(slips := find_slips(inputs.features, labels)):
        warn(
            f"Leaving out {listed(labels[slips].tolist(), most=4)} of {column.name!r}: "
            "far from all its other values, and no column tells why."
        )
        rows, labels = np.delete(rows, slips), np.delete(labels, slips)
        inputs = inputs_of(rows, labels)
    return rows, inputs, labels, classes


def _examples(inputs: Inputs, labels: NDArray, classes: tuple[Any, ...]) -> Examples:
    encoder = inputs.encoder(strata_of(labels))
    codes = encode_features(encoder.fields, inputs.features)[0]
    return Examples(encoder, codes, labels, classes, times=inputs.times, groups=inputs.groups)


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
