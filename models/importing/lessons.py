"""Examples whose answers are an imported model's, which also answers the trainer's blends."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.encoding.answers import strata_of
from gatewood.models.encoding.fields import Field
from gatewood.models.encoding.inputs import choose_inputs
from gatewood.models.encoding.quantising import encode_features
from gatewood.models.errors import InputError
from gatewood.models.forest.teacher import Lessons
from gatewood.models.importing.rows import Rows
from gatewood.models.roles import Roles


def lessons_of(rows: Rows, roles: Roles) -> Lessons:
    labels, original = _labels(rows), rows.original
    frame = rows.table.frame.copy(deep=False)
    for name in rows.categories:
        frame[name] = rows.features[name].array
    strata, roles = strata_of(labels), replace(roles, ignore=rows.unread, use=tuple(rows.features))
    inputs = choose_inputs(replace(rows.table, frame=frame), rows.target, roles, strata)
    encoder = inputs.encoder(strata)
    codes = encode_features(encoder.fields, inputs.features)[0]
    decoder = _Decoder(encoder.fields, codes, rows.features)
    ask = original.chances if rows.classes else original.answers
    return Lessons(
        encoder,
        codes,
        labels,
        rows.classes,
        groups=inputs.groups,
        ask=lambda blends: ask(decoder.features(blends)),
    )


def _labels(rows: Rows) -> NDArray:
    """The trainer needs a row of every class, so one that is never answered gets its likeliest."""
    labels = rows.answers.copy()
    if (labels == labels[0]).all():
        raise InputError(
            f"{rows.original.name} gives every row the same answer, so it has nothing to teach; "
            "give the rows that it was trained on"
        )
    for silent in np.setdiff1d(np.arange(len(rows.classes)), labels).astype(int):
        spare = np.flatnonzero(np.bincount(labels)[labels] > 1)
        if not len(spare):
            raise InputError("there are fewer rows than classes; give more rows")
        labels[spare[rows.original.chances(rows.features)[spare, silent].argmax()]] = silent
    return labels


class _Decoder:
    """From codes back to values: each is that of a real row with the nearest code.

    So a teacher sees only values that its columns can have, in the types that they came in.
    """

    def __init__(self, fields: tuple[Field, ...], codes: NDArray, features: pd.DataFrame) -> None:
        self._features = features
        self._places: dict[str, list[int]] = {name: [] for name in features}
        self._rows, self._variety = [], []
        """By field and code: that row, and how many values share its code."""
        for place, (field, seen) in enumerate(zip(fields, codes, strict=True)):
            self._places[field.column].append(place)
            levels, firsts = np.unique(seen, return_index=True)
            nearest = np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, np.arange(2**field.width))
            self._rows.append(firsts[nearest])
            self._variety.append(features[field.column].groupby(seen).nunique().to_numpy()[nearest])

    def features(self, codes: NDArray) -> pd.DataFrame:
        """Of a column with several ranges, the one that tells most counts."""
        columns, everywhere = {}, np.arange(codes.shape[1])
        for name, places in self._places.items():
            rows = np.zeros_like(everywhere)
            if places:
                best = np.argmin([self._variety[place][codes[place]] for place in places], axis=0)
                rows = np.array([self._rows[place][codes[place]] for place in places])[
                    best, everywhere
                ]
            columns[name] = self._features[name].take(rows).reset_index(drop=True)
        return pd.DataFrame(columns)
