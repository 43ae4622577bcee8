"""Finding a model's columns and answers in a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import listed, locate_columns, match_labels, take_columns
from gatewood.models.data.notation import Notation
from gatewood.models.data.pictures import with_levels
from gatewood.models.data.table import Table
from gatewood.models.data.values import as_numbers, labels_in, numbers_in
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import CategoryField
from gatewood.models.errors import InputError


def encode_answers(encoder: Encoder, table: Table, classes: Sequence[Any]) -> NDArray:
    table, _, position = locate(encoder, table)
    name = "" if position is None else table.frame.columns[position]
    if name and classes:
        labels = labels_in(table, name, classes)
    elif name:
        labels = numbers_in(table, name, _notation(encoder, encoder.target))
    if not name or labels.isna().all():
        raise InputError(f"the data has no answers to score against: {encoder.target!r} is missing")
    if not classes:
        return quantities(labels)
    indices = match_labels(labels, classes)
    if len(unknown := labels[(indices < 0) & labels.notna()]):
        raise InputError(
            f"{len(unknown):,} rows have labels that are none of the model's classes: "
            f"{listed(unknown.unique().tolist())}; its classes are {listed(classes)}"
        )
    return indices


def quantities(answers: pd.Series) -> NDArray[np.float64]:
    values = as_numbers(answers).to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(
            f"the target {answers.name!r} is infinite in row {np.isinf(values).argmax() + 1}; "
            "correct it, or leave the cell empty"
        )
    if np.isnan(values).all():
        raise InputError(f"the target {answers.name!r} has no numbers")
    return values


def matched_columns(encoder: Encoder, table: Table) -> tuple[pd.DataFrame, pd.Series | None]:
    """The table's features as training read them, in the encoder's order, and any target."""
    table = with_levels(table, encoder.levels, is_known=encoder.notations is not None)
    table, positions, answers = locate(encoder, table)
    features = take_columns(table.frame, list(positions.values())).set_axis(list(positions), axis=1)
    dtypes, columns, read = table.frame.dtypes.tolist(), table.frame.columns, {}
    left_out = set(encoder.identifiers)
    for field in (field for field in encoder.fields if field.column not in left_out):
        position, notation = positions[field.column], _notation(encoder, field.column)
        name = columns[position]
        if isinstance(field, CategoryField):
            read[field.column] = labels_in(table, name, field.categories)
        elif (
            table.spelling or not is_numeric_dtype(dtypes[position]) or (notation and notation.unit)
        ):
            read[field.column] = numbers_in(table, name, notation)
    if read:
        columns = {name: read[name] if name in read else features[name] for name in positions}
        features = pd.DataFrame(columns, copy=False)
    return features, None if answers is None else table.frame.iloc[:, answers]


def locate(encoder: Encoder, table: Table) -> tuple[Table, dict[str, int], int | None]:
    names = encoder.columns
    if encoder.named and table.named:
        unread = set(encoder.identifiers)
        names = tuple(name for name in names if name not in unread)
    table, positions, answers = locate_columns(
        table, names, encoder.named, encoder.target, encoder.target_position
    )
    return table, dict(zip(names, positions, strict=True)), answers


def _notation(encoder: Encoder, name: str | None) -> Notation | None:
    return None if encoder.notations is None else encoder.notations.get(name or "", Notation())
