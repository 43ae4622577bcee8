"""The number that a cell holds under a notation. No cell's value depends on another cell."""

import re
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatewood.models.data.notation import Notation

_SPACES = " '\u2019\u00a0\u202f"
_MONEY = "$\u00a2-\u00a5\u0e3f\u20a0-\u20bf\uffe5\u5143\u5186"
# Both Python and Arrow read these patterns.
DIGITS = {
    mark: f"(?:(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{other}{_SPACES}][0-9]{{3}})+"
    f"|(?:[{other}][0-9]{{2}})+[{other}][0-9]{{3}}))(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    "(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
    for mark, other in [(".", ","), (",", ".")]
}
NUMBER = {
    mark: f"^(?:[-+\u2212]?[{_MONEY}%]?|[{_MONEY}] ?-?){digits}(?:[ \u00a0]?[{_MONEY}%])?$"
    for mark, digits in DIGITS.items()
}
TWO_WAY = "^[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""Digits whose mark may be of decimals or of thousands."""
DURATION = r"^\d+(:[0-5]\d){1,2}(\.\d+)?$"
_PARTS = (
    f"^(?P<open>[-+\u2212(]?)(?P<prefix>\\pL[^:=]*[:=]|\\pL+\\. |\\pL{{2,}}\\.|[\\pL{_MONEY}%]*?) *"
    "(?P<sign>[-+\u2212]?)(?P<digits>0[xX][0-9a-fA-F]+|0b[01]+|(?i:inf|infinity)$"
    f"|[.,]?[0-9](?:[0-9.,{_SPACES}]*[0-9.,])?(?:[eE][-+]?[0-9]+)?)[ \u00a0\u202f]*"
    f'(?P<unit>(?:[\\pL\\p{{So}}{_MONEY}%\u2030*"\\[](?:[^0-9()]|/10+)*?[23]?)?)(?P<close>[-)]?)$'
)
_ASCII_PARTS = _PARTS.replace(r"[\pL", "[A-Za-z").replace(r"\pL", "[A-Za-z]").replace(r"\p{So}", "")
"""Arrow compiles a pattern at every call, and with all the world's letters that takes 4 ms."""
MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
_SI = MULTIPLES | {"": 1, "G": 1e9, "h": 100, "c": 0.01, "m": 1e-3, "n": 1e-9, "p": 1e-12}
_SI |= dict.fromkeys("u\u00b5\u03bc", 1e-6)
LARGEST_SHARE = 2
"""A column of plain numbers up to this size holds shares, so that 65% is 0.65 there, and not 65."""


class Parts(NamedTuple):
    """Each cell taken apart. The digits are empty where it is no number."""

    negative: NDArray[np.bool_]
    prefix: pd.Categorical
    digits: pa.Array
    unit: pd.Categorical


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def unwrapped(cells: pa.Array, before: str, after: str) -> pa.Array:
    if not (before or after):
        return cells
    return pc.replace_substring_regex(cells, f"^{re.escape(before)}|{re.escape(after)}$", "")


def take_apart(cells: pa.Array) -> Parts:
    # Fortran writes an exponent with D.
    cells = pc.replace_substring_regex(cells, r"(\.\d+)D([-+]\d+)$", r"\1e\2")
    is_ascii = pc.all(pc.string_is_ascii(cells)).as_py()
    found = pc.extract_regex(cells, _ASCII_PARTS if is_ascii else _PARTS).flatten()
    opening, prefix, sign, digits, unit, closing = (part.fill_null("") for part in found)
    signs = pc.binary_join_element_wise(opening, sign, closing, "")
    # Accountants write a loss as (1.5) or 1.5-.
    negative = matches(signs, r"^(?:[-\x{2212}]|\(\))$")
    digits = pc.if_else(negative | matches(signs, r"^\+?$"), digits, "")
    # Turkish puts the percent sign first.
    unit = pc.if_else(pc.equal(prefix, "%"), prefix, unit)
    return Parts(negative, _affix(prefix, f"[{_MONEY}% ]"), digits, _affix(unit, f"[{_MONEY} ]"))


def plain_numbers(cells: pa.ChunkedArray, mark: str | None) -> NDArray:
    """Integers if all the cells are whole, else floats. Raises ArrowInvalid on anything else."""

    def cast(text: pa.ChunkedArray) -> pa.ChunkedArray:
        if mark == ",":
            # A point may then mark thousands, so it must not pass.
            text = pc.replace_substring(pc.replace_substring(text, ".", "_"), ",", ".")
        # Marking empty cells copies the text, and most columns have none.
        if pc.min(pc.binary_length(text)).as_py() == 0:
            text = pc.if_else(pc.equal(text, ""), None, text)
        return text.cast(pa.float64())

    # A cast is slow to fail, so the first cells go ahead.
    cast(cells[:100])
    column = cast(cells)
    # Staying in Arrow's memory lets the numbers take the place of text that was freed.
    with suppress(pa.ArrowInvalid):
        if column.null_count == 0 and all(map(_are_whole, (column[:100], column))):
            column = column.cast(pa.int64())
    return column.to_numpy(zero_copy_only=False)


def read_numbers(cells: pa.Array, parts: Parts, notation: Notation) -> NDArray[np.float64]:
    """NaN for a cell that is no number, or has a prefix or unit that the column cannot have."""
    values = np.full(len(cells), np.nan)
    if notation.hexadecimal:
        return _fill(values, cells, "^(0[xX])?[0-9a-fA-F]{1,16}$", lambda cell: int(cell, 16))
    point, comma = (matches(parts.digits, f"^{DIGITS[mark]}$") for mark in ".,")
    for rows, mark, other in [(point, ".", ","), (comma & ~point, ",", ".")]:
        bare = pc.replace_substring_regex(parts.digits.filter(rows), f"[{other}{_SPACES}]", "")
        values[rows] = pc.replace_substring(bare, mark, ".").cast(pa.float64())
    two_way = matches(parts.digits, TWO_WAY)
    for mark in ".,":
        rows = two_way & matches(parts.digits, f"[{mark}]")
        large = np.asarray(pc.replace_substring(parts.digits.filter(rows), mark, "").cast("f8"))
        values[rows] = np.where(_marks_thousands(mark, large, notation), large, large / 1000)
    _fill(values, parts.digits, "^0[xXb][0-9a-fA-F]{1,64}$", lambda cell: int(cell, 0))
    factors = np.array([unit_factor(unit, notation) for unit in parts.unit.categories])
    # Dividing gives the 0.57 that a workbook holds for 57%, where multiplying is a bit off.
    factor = factors[parts.unit.codes]
    values = np.where(factor < 1, values / np.round(1 / factor).clip(1), values * factor)
    if notation.prefix:
        values[~parts.prefix.isin(["", notation.prefix])] = np.nan
    values[parts.negative] *= -1
    if notation.unit in ("", "s"):
        pattern = r"^-?\d+ days?,? \+?\d+:\d\d:\d\d(\.\d+)?$"
        _fill(values, cells, pattern, lambda cell: pd.Timedelta(cell).total_seconds())
    if notation.unit == "s":
        _fill(values, cells, DURATION, lambda cell: np.polyval([*map(float, cell.split(":"))], 60))
    return values


def unit_factor(unit: str, notation: Notation) -> float:
    """What one `unit` is in the column's own unit, or NaN if it measures something else."""
    own = notation.unit
    if unit == "%" and own in ("", "%"):
        return 0.01 if own or notation.span[1] <= LARGEST_SHARE else 1
    if not own:
        return MULTIPLES.get(unit, 1)
    if unit in ("", own) or (len(own) > 2 and _singular(unit) == _singular(own)):
        return 1
    for (first, size), (second, own_size) in ((a, b) for a in _SI.items() for b in _SI.items()):
        base = unit.removeprefix(first)
        if base and first + base == unit and second + base == own:
            return size / own_size
    return np.nan


def as_cell(value: Any) -> str:
    """A value as text that no notation reads as another number."""
    if not isinstance(value, float | np.floating | Fraction):
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = str(value + 0.0).removesuffix(".0")
    return f"{text}0" if re.match(TWO_WAY, text.lstrip("-")) else text


def _are_whole(numbers: pa.ChunkedArray) -> bool:
    return pc.all(pc.equal(pc.floor(numbers), numbers)).as_py()


def _marks_thousands(mark: str, large: NDArray, notation: Notation) -> NDArray[np.bool_] | bool:
    """Training says what a mark means. If it never saw this one, the size of its numbers does."""
    if mark in notation.seen:
        return mark != notation.mark
    least, most = notation.span
    fits_large, fits_small = large <= 10 * most, large / 1000 >= least / 10
    was_whole = notation.mark not in notation.seen
    return fits_large & (~fits_small | (was_whole and mark != notation.mark))


def _fill(values: NDArray, cells: pa.Array, pattern: str, convert: Any) -> NDArray:
    rows = matches(cells, pattern)
    values[rows] = [float(convert(cell)) for cell in cells.filter(rows).to_pylist()]
    return values


def _affix(cells: pa.Array, dropped: str) -> pd.Categorical:
    distinct = cells.unique()
    kept = pd.Categorical(pc.replace_substring_regex(distinct, dropped, "").to_pylist())
    return kept.take(pc.index_in(cells, distinct).to_numpy())


def _singular(unit: str) -> str:
    return unit.lower().removesuffix("s")
