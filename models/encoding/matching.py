"""Finding a model's columns and answers in a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import as_numbers, listed, match_columns, match_labels
from gatewood.models.data.table import Table
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.errors import InputError


def encode_answers(encoder: Encoder, table: Table, classes: Sequence[Any]) -> NDArray:
    _, labels = matched_columns(encoder, table)
    if labels is None or labels.isna().all():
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
    """The table's features in the encoder's order, and its target if it has one."""
    names = encoder.columns
    if encoder.named and table.named:
        names = tuple(name for name in names if name not in encoder.identifiers)
    return match_columns(table, names, encoder.named, encoder.target, encoder.target_position)
