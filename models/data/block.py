"""From the block of rows that a layout describes to a table."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatewood.models.data.cells import decimal_mark, is_word, parse_column
from gatewood.models.data.columns import is_among, listed
from gatewood.models.data.header import FIGURES, WORD, counts_up, misfits, shape
from gatewood.models.data.layout import LOG_ROWS, Layout, Row, ragged
from gatewood.models.data.numerals import matches, take_apart
from gatewood.models.data.table import Spelling, Table, check_size, default_names, distinct_names
from gatewood.models.errors import InputError
from gatewood.models.progress import warn

BATCH_CELLS = 500_000
SPELT_CELLS = 2_000_000
"""A larger table keeps the text of only those columns whose first cells leave room for doubt."""
ODD_LINES = 0.05
"""The share of a log's lines that may be messages, or cut off by its start, its end or a reset."""


def gather_columns(rows: Iterable[Row], layout: Layout) -> tuple[list[pa.ChunkedArray], NDArray]:
    """The cells of the data by column, and the line of each row."""
    data = _whole_rows((row for row in rows if row.line >= layout.first_line), layout)
    chunks: list[list[pa.Array]] = [[] for _ in range(layout.width)]
    lines: list[int] = []
    while batch := list(islice(data, max(BATCH_CELLS // layout.width, 100))):
        lines += [row.line for row in batch]
        check_size(len(lines), layout.width)
        for column, cells in zip(
            chunks, zip(*(row.cells for row in batch), strict=True), strict=True
        ):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks], np.array(lines, int)


def build_table(
    columns: list[pa.ChunkedArray],
    lines: NDArray,
    layout: Layout,
    is_training: bool,
    ignore: Collection[str],
    names: list[str] | None = None,
) -> Table:
    """The table that columns of text hold. Empties `columns`, to free the text as it goes."""
    if not len(lines):
        raise InputError("the file has a header but no rows")
    del columns[: layout.margin]
    keep = _data_rows(columns, lines, layout, is_training)
    if not keep.any():
        raise InputError("the file has a header but no rows")
    if not keep.all():
        for index, cells in enumerate(columns):
            columns[index] = cells.filter(keep)
    mark = layout.decimal_mark
    if layout.header is None:
        names = names or default_names(len(columns))
        return parse_table(names, columns, lines[keep], mark, is_training, False, ignore)
    header = layout.header[layout.margin :]
    if any(layout.header[layout.width :]):
        del header[layout.least_width - layout.margin :]
        extra = [name for name in layout.header[layout.least_width :] if name]
        warn(f"Leaving out {listed(extra)}, which the header names but the rows do not have")
    header = [*header, *[""] * len(columns)][: len(columns)]
    kept = [index for index, name in enumerate(header) if name or not _blank(columns[index]).all()]
    names, columns[:] = distinct_names(header), [columns[index] for index in kept]
    # The numbers that pandas writes for a header are positions, not names.
    named = not counts_up(header) or any(map(is_word, header))
    names = [names[index] for index in kept]
    return parse_table(names, columns, lines[keep], mark, is_training, named, ignore)


def parse_table(
    names: list[str],
    columns: list[pa.ChunkedArray],
    lines: NDArray,
    mark: str | None,
    is_training: bool,
    named: bool,
    ignore: Collection[str] = (),
) -> Table:
    """Only training reports slips and doubts, since later the model says how a column is read.

    They do not matter in a column that it will `ignore`.
    """
    place = (lambda row: f"line {lines[row]}") if is_training else None
    if is_training and mark is None:
        # Numbers with units prove a mark too.
        first = pa.chunked_array([chunk for cells in columns for chunk in cells[:20].chunks])
        mark = decimal_mark(take_apart(first.combine_chunks()).digits.to_pylist(), None)
    is_large = len(names) * len(lines) > SPELT_CELLS
    values, notations, spelt = {}, {}, {}
    for name in names:
        cells = columns.pop(0)
        values[name], notation = parse_column(
            cells, name, mark, None if is_among(name, ignore) else place
        )
        if notation:
            notations[name] = notation
        if not (is_large and notation and _is_beyond_doubt(cells[:1000])):
            spelt[name] = cells
    frame = pd.DataFrame(values, copy=False)
    spelling = Spelling(spelt, lines, frame.copy(deep=False))
    return Table(frame, named, spelling=spelling, notations=notations)


def _is_beyond_doubt(cells: pa.ChunkedArray) -> bool:
    """Plain whole numbers, or fractions that prove their mark and are too many to be classes."""
    if matches(cells, r"^(0|-?[1-9]\d{0,14})?$").all():
        return True
    proves_mark = matches(cells, r"^-?(\d+[.,](\d\d?|\d{4,})|0[.,]\d+)$").any()
    return bool(proves_mark and len(cells.unique()) > len(cells) / 10)


def _whole_rows(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """The rows of the usual width. Others are messages, lines that were cut off, or errors."""
    width, named_width = layout.width, max(layout.width, len(layout.header or ()))
    shapes = [usual for usual in layout.shapes if usual < WORD]
    messages: list[int] = []
    cut: list[Row] = []
    count, pending = 0, None
    for row in rows:
        cells = row.cells
        if len(cells) != width:
            if not any(stripped := [cell.strip() for cell in cells]):
                yield from [Row(row.line, [""] * width)] * (len(cells) > 1)
                continue
            is_whole = layout.least_width <= len(cells) and not any(stripped[named_width:])
            if _is_repeat(stripped, layout) or (
                shapes and not is_whole and _is_text(stripped, layout)
            ):
                messages.append(row.line)
                pending = None
                continue
            if not is_whole:
                if pending or len(cells) > width:
                    raise ragged(pending or row, width)
                cut.append(row)
                pending = row if count else None
                continue
            row = Row(row.line, (cells + [""] * width)[:width])
        if pending and not _is_repeat([cell.strip() for cell in cells], layout):
            raise ragged(pending, width)
        count, pending = count + 1, None
        yield row
    if cut and (count < LOG_ROWS or len(cut) > 2 + ODD_LINES * count):
        raise ragged(cut[0], width)
    _report(messages, "a header or a message")
    _report([row.line for row in cut], "cut short")


def _is_text(cells: list[str], layout: Layout) -> bool:
    """Whether a line has words, and nothing of what the rows have in their columns of figures."""
    pairs = zip(map(shape, cells), layout.shapes, strict=False)
    fitting = [own for own, usual in pairs if own and own <= usual < WORD]
    # A monitor stamps its messages too.
    is_stamp = fitting == [FIGURES] == [layout.shapes[0]] and len(cells) > 1
    return (is_stamp or not fitting) and (misfits(cells, layout.shapes) > 0 or len(cells) == 1)


def _is_repeat(cells: list[str], layout: Layout) -> bool:
    """Whether a line has the words of one above the data, whatever its times and numbers."""
    return _words(cells) in map(_words, layout.above) and (
        misfits(cells, layout.shapes) > 0 or cells in layout.above
    )


def _messages(columns: list[pa.ChunkedArray]) -> set[int]:
    """The few rows that have a word in each of several columns of measurements."""
    pattern = r"^\W*(\d+[.,]\d+|\d{3,})$"
    measured = [cells for cells in columns[:50] if matches(cells[:100], pattern).mean() > 0.5]
    # The pattern of any letter is slow to compile, which tells in a folder of short files.
    if len(measured) < 2 or matches(measured[0], r"^-?\d").all():
        return set()
    rows = np.flatnonzero(matches(measured[0], r"^\W*\pL")).tolist()
    if not 0 < len(rows) <= ODD_LINES * len(columns[0]):
        return set()
    return {
        row for row in rows if all(shape(each[row].as_py().strip()) == WORD for each in measured)
    }


def _words(cells: list[str]) -> list[str]:
    return [cell.lstrip("\ufeff") for cell in cells if shape(cell) == WORD]


def _report(lines: list[int], reason: str) -> None:
    if lines:
        subject = "line {}, which is" if len(lines) == 1 else "lines {}, which are"
        warn(f"Skipping {subject.format(listed(lines, 5))} {reason}")


def _blank(cells: pa.ChunkedArray) -> NDArray[np.bool_]:
    return pc.equal(pc.utf8_trim_whitespace(cells), "").to_numpy()


def _data_rows(
    columns: list[pa.ChunkedArray], lines: NDArray, layout: Layout, is_training: bool
) -> NDArray[np.bool_]:
    """Which rows are not empty, a repeated header, or a spreadsheet's closing row of totals."""

    def cells_of(row: int) -> list[str]:
        return [""] * layout.margin + [column[row].as_py().strip() for column in columns]

    empty = np.flatnonzero(_blank(columns[0]))
    for column in columns[1:]:
        if empty.size:
            empty = empty[_blank(column.take(empty))]
    if not is_training:
        _report(
            lines[empty].tolist(), "empty and so without an answer; write ? for what is unknown"
        )
    keep = np.ones(len(lines), bool)
    keep[empty] = False
    repeats = set()
    for cells in (cells[layout.margin : layout.width] for cells in layout.above):
        # One telling cell finds the candidates, so that few rows are compared whole.
        usual = layout.shapes[layout.margin :]
        telling = [index for index, cell in enumerate(cells) if shape(cell) > usual[index]]
        if cells and cells[index := (telling or [0])[0]]:
            same = pc.equal(pc.utf8_trim(columns[index], " \t\ufeff"), cells[index]).to_numpy()
            rows = np.flatnonzero(same) if telling or same.mean() < 0.2 else ()
            repeats |= {int(row) for row in rows if _is_repeat(cells_of(int(row)), layout)}
    skipped = sorted(repeats | _messages(columns))
    keep[skipped] = False
    _report(lines[skipped].tolist(), "a header or a message")
    if keep.sum() > 2:
        last = int(np.flatnonzero(keep)[-1])
        column = next(column for column in columns if column[last].as_py().strip())
        label = column[last]
        is_total = re.fullmatch(r"(?i)(grand )?totals?:?", label.as_py().strip())
        if is_total and pc.index(column, label).as_py() == last:
            _report([int(lines[last])], "taken to be a row of totals")
            keep[last] = False
    return keep
