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
    block = _Block(sample, width)
    top, header = block.top_and_header()
    if top is not sample[0]:
        warn(f"The table starts on line {top.line}; what is above it is skipped")
    first_line = block.line_after_units(top) if header else top.line
    above = [row.cells for row in sample if row.line < first_line]
    body = [row for row in sample if row.line >= first_line]
    cells = [cell for row in body if len(row.cells) == width for cell in row.cells]
    mark, shapes = decimal_mark(cells, usual_mark), block.shapes
    # Rows may stop short of a last column that few of them fill.
    count = len(header or ())
    if count > width and sum(_filled(row) == count and block.fits(row) for row in body) > 1:
        width, shapes = count, shapes + [WORD] * (count - width)
    return Layout(header, above, first_line, width, block.used[-1] + 1, margin, shapes, mark)


class _Block:
    """A file's first rows, judged by those that have the usual width."""

    def __init__(self, sample: list[Row], width: int) -> None:
        self.sample, self.width = sample, width
        self.regular = [row for row in sample if len(row.cells) == width]
        self.used = [i for i in range(width) if any(row.cells[i] for row in self.regular)]
        self.shapes = column_shapes([row.cells for row in self.regular[len(self.regular) // 2 :]])

    def fits(self, row: Row) -> bool:
        return not misfits(row.cells, self.shapes)

    def top_and_header(self) -> tuple[Row, list[str] | None]:
        """The table's first row, and its names if it is a header."""
        leading = self._leading()
        start = leading[-1]
        top = _likeliest_header(self._heads(leading) or [start], self.shapes)
        below = [
            row.cells for row in self.regular if row.line > top.line and row.cells != top.cells
        ]
        if not (self._is_full(top) and is_header(top.cells, top.line, below)):
            return next(r for r in leading if r is start or not _is_title(r, self.width)), None
        # NumPy's savetxt writes its header as a comment.
        header = [top.cells[0].removeprefix("#").strip() or top.cells[0], *top.cells[1:]]
        if top.cells[0] == "#" and len(top.cells) > self.width:
            header.pop(0)
        if len(header) <= self.used[-1]:
            raise ragged(top, self.width)
        return top, header

    def line_after_units(self, top: Row) -> int:
        last = top
        for row in self.sample[self.sample.index(top) + 1 :]:
            below = [cells for line, cells in self.regular if line > row.line]
            if not are_units(row.cells, [c for c in below if c not in (row.cells, top.cells)]):
                break
            warn(f"Line {row.line} is taken to be a row of units, and is skipped")
            last = row
        return last.line + 1

    def _is_full(self, row: Row) -> bool:
        return 2 * _filled(row) > len(self.used)

    def _leading(self) -> list[Row]:
        """The rows up to and with the first that may be data."""
        like = [row for row in self.regular if self._is_full(row) and self.fits(row)]
        start = _block_start(like, self.sample) if like else max(self.regular, key=_filled)
        leading = self.sample[: self.sample.index(start) + 1]
        # Settings each start with a word of their own. Other rows are data, however odd.
        firsts = Counter(row.cells[0] for row in leading)
        for index, row in enumerate(leading):
            first = row.cells[0]
            is_figures = shape(first) in (NUMBER, FIGURES) and NUMBER in map(shape, row.cells)
            is_data = is_figures or (first and firsts[first] > 2)
            if is_data and len(row.cells) == self.width and self._is_full(row):
                return leading[: index + 1]
        return leading

    def _heads(self, leading: list[Row]) -> list[Row]:
        """A row of another width must open a short file, or be words with no message under it."""
        message = max((row.line for row in leading if not self._is_full(row)), default=0)

        def may_name(row: Row) -> bool:
            is_words = FIGURES not in map(shape, row.cells) and len(row.cells) > self.used[-1]
            opens = row is self.sample[0] and len(self.regular) < LOG_ROWS
            return len(row.cells) == self.width or opens or (is_words and row.line > message)

        return [r for r in leading if self._is_full(r) and may_name(r) and not is_rule(r.cells)]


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

    return max(rows, key=likeness)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_title(row: Row, width: int) -> bool:
    is_odd = len(row.cells) != width and NUMBER not in map(shape, row.cells)
    return is_odd or (is_word(row.cells[0]) and (len(row.cells) < width or _filled(row) == 1))
