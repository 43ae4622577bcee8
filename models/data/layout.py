"""Finding the block of like rows among rows of text cells, and its header if it has one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from gatewood.models.data.cells import decimal_mark, is_word
from gatewood.models.data.header import (
    FIGURES,
    NUMBER,
    WORD,
    are_units,
    column_shapes,
    count_units,
    counts_up,
    is_header,
    is_rule,
    misfits,
    shape,
)
from gatewood.models.data.table import check_size
from gatewood.models.errors import InputError
from gatewood.models.progress import warn

SAMPLE_ROWS = 200
SAMPLE_CELLS = 20_000
LOG_ROWS = 20
"""So many rows show what is usual, as a few that were typed by hand do not."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    above: list[list[str]]
    """The header, units and notes above the data, which an instrument repeats after a reset."""
    first_line: int
    """Where the rows of data begin."""
    width: int
    least_width: int
    """The width without the empty cells at the end of every row, which a row may leave out."""
    margin: int
    """How many columns of notes stand to the left of the data."""
    shapes: list[int]
    decimal_mark: str | None


def find_layout(rows: Iterable[Row], usual_mark: str | None = None) -> Layout:
    """The layout that the first rows show. `usual_mark` is the decimal mark of such files."""
    sample = _sample(rows)
    if not sample:
        raise InputError("the file is empty")
    # Counting cells, not rows, lets a short table outweigh the notes above it.
    lengths = Counter(len(row.cells) for row in reversed(sample))
    width = max(lengths, key=lambda length: length * lengths[length])
    if margin := _margin([row.cells for row in sample if len(row.cells) == width]):
        warn(f"The first {margin - 1} columns hold notes beside the data, and are skipped")
        sample = [Row(line, [""] * margin + cells[margin:]) for line, cells in sample]
    regular = [row for row in sample if len(row.cells) == width]
    used = [index for index in range(width) if any(row.cells[index] for row in regular)]
    shapes = column_shapes([row.cells for row in regular[len(regular) // 2 :]])

    def is_full(row: Row) -> bool:
        return 2 * _filled(row) > len(used)

    like = [row for row in regular if is_full(row) and not misfits(row.cells, shapes)]
    start = _block_start(like, sample) if like else max(regular, key=_filled)
    leading = sample[: sample.index(start) + 1]
    # Settings each start with a word of their own. Other rows are data, however odd.
    firsts = Counter(row.cells[0] for row in leading)
    for index, row in enumerate(leading):
        is_figures = shape(row.cells[0]) in (NUMBER, FIGURES) and NUMBER in map(shape, row.cells)
        is_data = is_figures or (row.cells[0] and firsts[row.cells[0]] > 2)
        if is_data and len(row.cells) == width and is_full(row):
            start, leading = row, leading[: index + 1]
            break
    # A line of another width names the columns only if it opens the file, or is all plain words
    # with no message under it.
    message = max((row.line for row in leading if not is_full(row)), default=0)
    heads = [
        row
        for row in filter(is_full, leading)
        if len(row.cells) == width
        or (FIGURES not in map(shape, row.cells) and row.cells[used[-1] :] and row.line > message)
        or (row is sample[0] and len(regular) < LOG_ROWS)
    ]
    top = _likeliest_header([row for row in heads if not is_rule(row.cells)] or [start], shapes)
    below = [row.cells for row in regular if row.line > top.line and row.cells != top.cells]
    header = None
    if is_full(top) and is_header(top.cells, top.line, below):
        # NumPy's savetxt writes its header as a comment.
        header = [top.cells[0].removeprefix("#").strip() or top.cells[0], *top.cells[1:]]
        if top.cells[0] == "#" and len(top.cells) > width:
            header.pop(0)
        if len(header) <= used[-1]:
            raise ragged(top, width)
    else:
        top = next(row for row in leading if row is start or not _is_title(row, width))
    if top is not sample[0]:
        warn(f"The table starts on line {top.line}; what is above it is skipped")
    first_line = top.line + (header is not None)
    for row in (row for row in sample if header and row.line > top.line):
        if not are_units(
            row.cells,
            [
                cells
                for line, cells in regular
                if line > row.line and cells not in (row.cells, top.cells)
            ],
        ):
            break
        warn(f"Line {row.line} is taken to be a row of units, and is skipped")
        first_line = row.line + 1
    above = [row.cells for row in sample if row.line < first_line]
    body = [row.cells for row in regular if row.line >= first_line] or [start.cells]
    mark = decimal_mark([cell for cells in body for cell in cells], usual_mark)
    # Rows may stop short of a last column that few of them fill.
    if (
        header
        and sum(
            row.line >= first_line and _filled(row) == len(header)
            for row in sample
            if not misfits(row.cells, shapes)
        )
        > 1
    ):
        width, shapes = max(width, len(header)), shapes + [WORD] * (len(header) - width)
    return Layout(header, above, first_line, width, used[-1] + 1, margin, shapes, mark)


def ragged(row: Row, width: int) -> InputError:
    count = len(row.cells)
    return InputError(
        f"line {row.line} has {count} cell{'s' * (count > 1)} where other lines have {width}; "
        "mend or remove it, and put quotes round text that holds the separator"
    )


def _sample(rows: Iterable[Row]) -> list[Row]:
    sample, count = [], 0
    for line, cells in rows:
        check_size(1, len(cells))
        if any(stripped := [cell.strip() for cell in cells]):
            sample.append(Row(line, stripped))
            count += len(cells)
        if len(sample) >= SAMPLE_ROWS or (count >= SAMPLE_CELLS and len(sample) >= 10):
            break
    return sample


def _margin(rows: list[list[str]]) -> int:
    """An oscilloscope lists its settings beside the first rows, with an empty column between."""
    notes = [cells[0] for cells in rows if cells[0]]
    if len(rows) < LOG_ROWS or not notes or len(set(filter(is_word, notes))) < len(notes):
        return 0
    blank = len(list(takewhile(lambda cell: not cell, rows[-1])))
    gaps = [index for index in range(blank) if not any(cells[index] for cells in rows)]
    return gaps[-1] + 1 if gaps and 2 * len(notes) < len(rows) else 0


def _block_start(like: list[Row], sample: list[Row]) -> Row:
    """The first like row, past any settings that look like rows but have a header under them."""
    words = (row for row in sample if all(shape(cell) == WORD for cell in row.cells if cell))
    for row in reversed([row for row in words if _filled(row) >= _filled(like[-1]) > 1]):
        before = [other.cells[0] for other in like if other.line < row.line]
        are_settings = len({cell for cell in before if shape(cell) == WORD}) == len(before)
        if before and are_settings and 2 * len(before) < len(like) and row not in like:
            return like[len(before)]
    return like[0]


def _likeliest_header(rows: list[Row], shapes: list[int]) -> Row:
    """Of the first row of data and those above it, the one most like a row of names."""

    def likeness(row: Row) -> tuple[int, ...]:
        names, unlike = sum(map(is_word, row.cells[: len(shapes)])), misfits(row.cells, shapes)
        units = count_units(row.cells) if unlike else 0
        # A pair of rows is names and then units. In a longer list, settings come first.
        order = row.line if len(rows) > 3 and unlike else -row.line
        return bool(unlike), units < names, unlike, names, -units, counts_up(row.cells), order

    # What stands before a gap is a title or a message.
    far = [
        index for index in range(1, len(rows) - 1) if rows[index].line > rows[index - 1].line + 1
    ]
    return max(rows[max(far, default=0) :], key=likeness)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_title(row: Row, width: int) -> bool:
    is_odd = len(row.cells) != width and NUMBER not in map(shape, row.cells)
    return is_odd or (is_word(row.cells[0]) and (len(row.cells) < width or _filled(row) == 1))
