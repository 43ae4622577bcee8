"""Telling a header, and a row of units under it, from the rows of data below."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from gatewood.models.data.cells import NO_NUMBER, is_number, is_word
from gatewood.models.progress import log

Rows = list[list[str]]
EMPTY, NUMBER, FIGURES, WORD = range(4)
"""The shapes of cells, from the strictest. Figures are such as 12:30, 171 cm and ax:0.35."""
_FIGURES = re.compile(r"([^\W\d][^:=]*[:=])?\W*\d.*")
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[%°].*|[kcmun\u00b5]?([gmsvaw]|hz|pa)(/\w+)?|h+:mm.*"
    r"|(volt|amp|ampere|second|sec|degree|deg|year)s?"
)


def is_rule(cells: list[str]) -> bool:
    return all(re.fullmatch(r":?[-\u2013\u2014=]+:?|\[-\]", cell) for cell in cells if cell)


@lru_cache(maxsize=1 << 15)
def shape(cell: str) -> int:
    if cell.lower() in NO_NUMBER:
        return EMPTY
    return NUMBER if is_number(cell) else FIGURES if _FIGURES.fullmatch(cell) else WORD


def column_shapes(rows: Rows) -> list[int]:
    """The loosest shape that is usual in each column. An empty column may hold anything."""
    columns = (sorted(filter(None, map(shape, column))) for column in zip(*rows, strict=True))
    return [shapes[len(shapes) * 4 // 5] if shapes else WORD for shapes in columns]


def misfits(cells: list[str], shapes: list[int]) -> int:
    return sum(shape(cell) > usual for cell, usual in zip(cells, shapes, strict=False))


def count_units(cells: list[str]) -> int:
    return sum(bool(_UNIT.fullmatch(cell)) for cell in cells)


def is_header(cells: list[str], line: int, below: Rows) -> bool:
    if not below:
        return False
    shapes = column_shapes(below)
    over_numbers = [cell for cell, usual in zip(cells, shapes, strict=False) if usual < WORD]
    numbers = [cell for cell in cells if is_number(cell)]
    # Beside a number, a word above codes such as 1st and 2nd is one more code.
    if words := misfits(
        cells, [WORD if numbers and usual == FIGURES else usual for usual in shapes]
    ):
        return words >= len(numbers) or bool((_steps(cells) > 0).all()) or _are_years(cells)

    if numbers:
        # pandas numbers the columns that have no names. Few small integers may well be data.
        has_fractions = any(is_number(cell) and "." in cell for cell in below[0])
        likely = counts_up(cells) and (len(numbers) >= 5 or has_fractions)
        likely = likely or _is_scale(cells, below)
    else:
        has_index = over_numbers == [""] and below[0][0] in ("0", "1")
        names = [cell for cell in cells if cell]
        likely = (has_index or not over_numbers) and len(set(names)) == len(names)
        # T23.5 above T19.0 is one more row.
        likely = likely and not all(map(_differ_in_digits, cells, below[0]))
    if likely := likely and _words_are_new(cells, below):
        log.info("Line %d is taken to be the header", line)
    return likely


def are_units(cells: list[str], below: Rows) -> bool:
    if below and is_rule(cells):
        return True
    shapes = column_shapes(below)
    over = [
        (shape(cell), usual) for cell, usual in zip(cells, shapes, strict=False) if usual < WORD
    ]
    # Few rows could not show that a word is not a category, as 3+ may be among 1 and 2.
    return (
        (len(below) >= 20 or count_units(cells) > 0)
        and misfits(cells, shapes) > 0
        and not any(own == usual == NUMBER for own, usual in over)
        and _words_are_new(cells, below)
    )


def counts_up(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if is_number(cell)]
    return len(numbers) >= 3 and numbers == [str(index) for index in range(len(numbers))]


def _is_scale(cells: list[str], below: Rows) -> bool:
    """Whether the numbers name their columns, as years or wavelengths do, and unlike any row."""
    years, steps = _are_years(cells), _steps(cells)
    if years and steps.all() and not any(_are_years(row, least=1) for row in below):
        return True
    # A short run, or one above few rows, may be even by chance.
    is_telling = years or (len(steps) >= 4 and len(below) >= 10)
    return is_telling and _is_even(cells) and not any(map(_is_even, below))


def _are_years(cells: list[str], least: int = 2) -> bool:
    numbers = [cell for cell in cells if is_number(cell)]
    return len(numbers) >= least and all(re.fullmatch("(19|20)[0-9]{2}", n) for n in numbers)


def _is_even(cells: list[str]) -> bool:
    steps = _steps(cells)
    return len(steps) >= 2 and steps[0] != 0 and np.allclose(steps, steps[0], atol=0)


def _steps(cells: list[str]) -> np.ndarray:
    numbers = [cell.replace(",", ".") for cell in cells if is_number(cell)]
    with np.errstate(invalid="ignore"):
        return np.diff(np.asarray(pd.to_numeric(numbers, errors="coerce"), float))


def _differ_in_digits(cell: str, other: str) -> bool:
    return re.sub(r"[-+]?[\d.]+", "0", cell) == re.sub(r"[-+]?[\d.]+", "0", other)


def _words_are_new(cells: list[str], below: Rows) -> bool:
    pairs = zip(cells, zip(*below, strict=True), strict=False)
    return not any(cell in rest for cell, rest in pairs if is_word(cell))
