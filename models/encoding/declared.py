"""Learning from columns whose raw words the user has declared.

A word may have 32 bits, of which training saw a narrow part. So trainers work on the short codes of
ranges, as ever, and each code starts at a whole word. The finished model then reads the words.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, log2, log10

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_integer_dtype

from gatewood.models.data.columns import find_column, listed
from gatewood.models.data.table import Table
from gatewood.models.data.values import typed_numbers
from gatewood.models.encoding.fields import NumericField, RawField
from gatewood.models.encoding.ranges import GRID_SLACK, USUAL_WIDTH
from gatewood.models.encoding.raw import Declaration, Word
from gatewood.models.errors import InputError
from gatewood.models.progress import warn

FLOAT_NOISE = 1e-6
"""In steps: a value this near to a word is that word."""
FEWEST_STEPS = 8
"""Rounding is likely to cost accuracy in a column that spans fewer."""


@dataclass(frozen=True, kw_only=True)
class RawRange(NumericField):
    """A range of a raw field's column, in whose codes a trainer works."""

    raw: RawField

    @classmethod
    def of(cls, field: NumericField, raw: RawField) -> "RawRange":
        """From a field of whole numbers of steps."""
        width, offset, size = field.width, field.offset, 1 / field.scale
        if width == USUAL_WIDTH:
            # Its codes may hold several words, so each must start at a round one.
            size, last = 2.0 ** max(0, floor(log2(size))), offset + 2**width * size
            offset = ceil(offset) // size * size - 0.5
            width = max(1, int((last - offset) / size).bit_length())
        return cls(field.column, width, offset * raw.step, 1 / size / raw.step, 0, raw=raw)

    @property
    def middles(self) -> NDArray[np.int64]:
        """For each code, the raw field's code in its middle."""
        middles = np.floor(self._places(np.arange(self.top + 1) + 0.5) + 0.5)
        return middles.clip(0, self.raw.top).astype(np.int64)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """For each code, and one more: the roundest raw code that parts it from the one before.

        A code's values lie in its middle, or else it starts at a multiple of its size. So any raw
        code up to nearly half a code away will do. Those at the ends may lie beyond the word.
        """
        codes, reach = np.arange(self.top + 2), 0.5 - 2 * GRID_SLACK
        below = np.floor(self._places(codes - reach)).astype(np.int64)
        last = np.ceil(self._places(codes + reach)).astype(np.int64)
        # The highest bit in which they differ. The mask serves where only one is negative.
        zeros = np.frexp((below ^ last) & 2**40 - 1)[1] - 1
        return last >> zeros << zeros

    def roundest(self, low: int, high: int) -> int:
        """Of the codes above `low` and up to `high`, the one that is cheapest to compare with."""
        starts = self.starts[low + 1 : high + 1]
        return low + 1 + int((starts & -starts).argmax())

    def _places(self, codes: NDArray) -> NDArray[np.float64]:
        return (self.offset + codes / self.scale) / self.raw.step - self.raw.word.low


def raw_fields(
    table: Table, target: str | None, declaration: Declaration, left_out: list[str]
) -> tuple[RawField, ...]:
    """One for each column but the target. Those that the user has `left_out` need no word."""
    named = tuple(
        (find_column(table, name, "for --inputs"), word) for name, word in declaration.named
    )
    wordless = set() if declaration.default else set(left_out) - dict(named).keys()
    columns = [name for name in table.frame.columns if name != target and name not in wordless]
    words = replace(declaration, named=named).words(columns)
    return tuple(
        RawField(name, word.bits, word.signed, word.step)
        for name, word in zip(columns, words, strict=True)
    )


def rounded(table: Table, features: pd.DataFrame, fields: tuple[RawField, ...]) -> pd.DataFrame:
    """The features in whole steps. Their words must be able to hold them."""
    columns, coarse = {}, []
    for field in (field for field in fields if field.column in features):
        name, word = field.column, field.word
        numbers = _numbers(table, features[name])
        values = numbers.to_numpy(float)
        steps = word.steps(values)
        if (beyond := (steps < word.low) | (steps > word.high)).any():
            row, least, most = int(beyond.argmax()), word.low * word.step, word.high * word.step
            raise InputError(
                f"{table.place(row)} of column {name!r} is {values[row]:.12g}, but {word} holds "
                f"{least:.12g} to {most:.12g}; correct it, or declare a word that holds it"
                f"{_suggestion(word, values)}"
            )
        if (between := np.abs(steps - values / word.step) > FLOAT_NOISE).any():
            if word.step == 1:
                row = int(between.argmax())
                raise InputError(
                    f"{table.place(row)} of column {name!r} is {values[row]:.12g}, but {word} "
                    f"holds whole numbers; give the word a step{_suggestion(word, values)}"
                )
            coarse += [name] * bool(np.ptp(steps) < FEWEST_STEPS and np.ptp(values))
        # As floats, pictures would take eight times the memory.
        is_whole = word.step == 1 and is_integer_dtype(numbers)
        columns[name] = numbers.to_numpy() if is_whole else steps * word.step
    if coarse:
        warn(f"Rounding to their steps leaves little of {listed(coarse)}; declare finer steps.")
    return pd.DataFrame(columns, copy=False)


def _numbers(table: Table, column: pd.Series) -> pd.Series:
    leave_out = "or leave the column out with --ignore"
    if (numbers := typed_numbers(column)) is None:
        try:
            numbers = pd.to_numeric(column.astype(object))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"column {column.name!r} holds categories such as {column.dropna().iloc[0]!r}, but "
                f"--inputs takes numbers; write the number that the chip gets for each, {leave_out}"
            ) from error
    if (missing := numbers.isna().to_numpy()).any():
        raise InputError(
            f"{table.place(missing.argmax())} of column {column.name!r} is missing, and a raw word "
            f"cannot be; write the number that the chip gets in its place, {leave_out}"
        )
    return numbers


def _suggestion(word: Word, values: NDArray) -> str:
    """A word of the same width, with a round step, that holds the values."""
    if word.bits == 1 or not np.isfinite(values).all():
        return ""
    word = Word(word.signed or bool(values.min() < 0), word.bits)
    if not values.any() or ((values % 1 == 0).all() and (word.integers(values) == values).all()):
        return f", such as {word}"
    return f", such as {replace(word, step=10.0 ** ceil(log10(np.abs(values).max() / word.high)))}"
