"""Pictures made ready to learn from, with a class for each."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import find_column, find_target
from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import is_classes, read_answers
from gatewood.models.encoding.settling import settle
from gatewood.models.errors import InputError
from gatewood.models.examples import VALIDATION_BLOCKS
from gatewood.models.picture.photos import Size
from gatewood.models.picture.reading import is_flat
from gatewood.models.picture.rows import label_column
from gatewood.models.picture.settling import settle_source
from gatewood.models.picture.source import Source
from gatewood.models.roles import NO_ROLES, Roles
from gatewood.models.splits import Split, Splitter

MOST_CLASSES = 256
PATCHES = 4
"""Down and across. Their brightness shows whether pictures follow each other in time."""


@dataclass(frozen=True)
class PictureExamples:
    pictures: NDArray[np.uint8]
    """By example, line, column and band, of which there is one or three. C-contiguous."""
    labels: NDArray[np.intp]
    """Each example's index into `classes`."""
    classes: tuple[Any, ...]
    source: Source = field(default_factory=Source)
    groups: NDArray[np.intp] | None = None

    def split(self, share: float, rng: np.random.Generator) -> Split:
        """Rows to learn from, and about a `share` to validate on."""
        return self.splitter.split(share, rng, VALIDATION_BLOCKS)

    def check(self, table: Table) -> None:
        """Fail if a model of these could not be scored on the table."""
        _, height, width, bands = self.pictures.shape
        self.source.truth(table, (height, width, bands), self.classes)
        self.source.pictures(table, (height, width, bands))

    @cached_property
    def splitter(self) -> Splitter:
        """A few codes stand for a picture: its patches' brightness, and a checksum for copies."""
        codes = [
            patch.mean(axis=(1, 2), dtype=np.float32)
            for strip in np.array_split(self.pictures, PATCHES, axis=1)
            for patch in np.array_split(strip.sum(axis=1, dtype=np.uint32), PATCHES, axis=1)
        ]
        checksums = [crc32(picture.data) % 2**16 for picture in self.pictures]
        summary = np.array([*codes, checksums]).astype(np.uint32)
        return Splitter(summary, self.labels, groups=self.groups)


def read_examples(
    table: Table,
    target: str | None = None,
    task: str | None = None,
    image: Size | None = None,
    roles: Roles = NO_ROLES,
) -> tuple[NDArray[np.intp], str, PictureExamples]:
    """The rows that have a label, the name of its column, and those rows as examples."""
    others = [find_column(table, name, "to ignore") for name in roles.ignore]
    groups: Any = table.groups
    if roles.group:
        others.append(find_column(table, roles.group, "to group the rows by"))
        groups = table.frame[others[-1]]
    if is_flat(table) and not (target or table.target) and len(others) < table.frame.shape[1]:
        target = label_column(table.frame.drop(columns=others))
    if (label := find_target(table, target)) in others:
        raise InputError(f"the label {label!r} cannot also be ignored, or name the groups")
    _refuse_quantity(table.frame[label], task or table.task)
    column = settle(replace(table, frame=table.frame[[label]]), label, "classify").frame[label]
    if column.nunique() > MOST_CLASSES:
        raise InputError(
            f"the label {label!r} has {column.nunique():,} classes, and the kind picture takes at "
            f"most {MOST_CLASSES}; merge some, or name another column with --target"
        )
    known, labels, classes = read_answers(column, "classify")
    rows = np.flatnonzero(known)
    source, pictures = settle_source(
        table if known.all() else table.take(rows), label, others, image
    )
    if groups is not None:
        groups = pd.factorize(groups, use_na_sentinel=False)[0][rows]
    return rows, label, PictureExamples(pictures, labels, classes, source, groups)


def _refuse_quantity(labels: pd.Series, task: str | None) -> None:
    """Whole numbers that count up from 0 or 1 are classes, however many."""
    if is_classes(labels, task) or (
        not task and labels.dropna().isin(range(labels.nunique() + 1)).all()
    ):
        return
    raise InputError(
        f"the target {labels.name!r} is taken for a quantity, and the kind picture only tells "
        "classes apart; use the kind aln or mlp, or if these are classes, --task classify"
    )
