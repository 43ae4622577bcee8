"""Choosing the columns to learn from, and their encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import find_column, listed, split_target
from gatewood.models.data.table import Table, check_size
from gatewood.models.encoding.coding import choose_fields
from gatewood.models.encoding.declared import RawRange, raw_fields, rounded
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import Field, NumericField, RawField
from gatewood.models.encoding.identifiers import Screen, clock_times
from gatewood.models.errors import InputError
from gatewood.models.progress import warn
from gatewood.models.roles import Roles


@dataclass(frozen=True)
class Inputs:
    table: Table
    target: Any
    """The name of the target's column, or None."""
    features: pd.DataFrame
    """The columns to learn from."""
    times: NDArray | None
    groups: NDArray[np.intp] | None
    declared: tuple[RawField, ...] = ()

    def encoder(self, strata: NDArray | None = None) -> Encoder:
        if not (fields := self._fields(strata)):
            raise InputError("no column varies, so there is nothing to learn from")
        return self.encoder_of(fields)

    def encoder_of(self, fields: Sequence[Field]) -> Encoder:
        names = list(self.table.frame.columns)
        columns = [name for name in names if name != self.target]
        return Encoder(
            fields=tuple(fields),
            columns=tuple(columns),
            identifiers=tuple(name for name in columns if name not in self.features),
            named=self.table.named,
            target=self.target,
            target_position=None if self.target is None else names.index(self.target),
            notations=self.table.notations if self.table.is_settled else None,
            levels=self.table.levels,
            declared=self.declared,
        )

    def _fields(self, strata: NDArray | None) -> list[Field]:
        if not self.declared:
            return choose_fields(self.features, strata)
        raw = {field.column: field for field in self.declared}
        steps = {
            name: values if (word := raw[str(name)].word).step == 1 else word.steps(values)
            for name, values in self.features.items()
        }
        fields = cast(list[NumericField], choose_fields(pd.DataFrame(steps, copy=False), strata))
        return [RawRange.of(field, raw[field.column]) for field in fields]


def choose_inputs(
    table: Table, target: Any, roles: Roles, strata: NDArray | None = None, classify: bool = False
) -> Inputs:
    """Leave out the target, the columns that `roles` name, and clocks and identifiers."""
    check_size(len(table), table.frame.shape[1] - (target is not None))
    ignored, used, grouping = (
        [find_column(table, name, purpose) for name in names]
        for names, purpose in [
            (roles.ignore, "to ignore"),
            (roles.use, "to use"),
            (filter(None, [roles.group]), "to group the rows by"),
        ]
    )
    if clash := {target, *ignored, *grouping} & {*used} or {target} & {*ignored, *grouping}:
        raise InputError(
            f"column {clash.pop()!r} has two roles; name it with only one of --target, --use, "
            "--ignore and --group"
        )
    rest = table if target is None else split_target(table, target)[0]
    features = _without(rest.frame, ignored + grouping)
    screen, identifiers, clocks = Screen(features, table.named, strata, classify), [], []
    for name in features if table.picture_shape is None else ():
        if name not in used and screen.is_identifier(name):
            identifiers.append(name)
        elif name not in used and screen.is_clock(name):
            clocks.append(name)
    kept = _without(features, identifiers + clocks)
    if not any(column.nunique(dropna=False) > 1 for _, column in kept.items()):
        # With nothing else to go by, a count is the x of a table of f(x).
        identifiers, clocks = (
            [name for name in names if not is_numeric_dtype(features[name])]
            for names in (identifiers, clocks)
        )
        kept = _without(features, identifiers + clocks)
    for names, job in (identifiers, "names the rows"), (clocks, "tells when a row was recorded"):
        if names:
            warn(f"Leaving out {listed(names)}, which only {job}. --use keeps a column.")
    known_times = (times for name in clocks if (times := clock_times(features[name])) is not None)
    groups = table.frame[grouping[0]] if grouping else table.groups
    if groups is not None:
        groups = pd.factorize(groups, use_na_sentinel=False)[0]
    declared: tuple[RawField, ...] = ()
    if roles.declaration:
        declared = raw_fields(table, target, roles.declaration, ignored + grouping)
        kept = rounded(table, kept, declared)
    return Inputs(table, target, kept, next(known_times, None), groups, declared)


def _without(frame: pd.DataFrame, names: list) -> pd.DataFrame:
    # Dropping nothing may still copy every picture.
    return frame.drop(columns=names) if names else frame
