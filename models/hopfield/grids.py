"""Patterns as people write them: strings of bits, drawings, and grids between empty lines."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gatewood.models.data.table import Table, as_table
from gatewood.models.errors import InputError
from gatewood.models.progress import log

UNITS = {"?": np.nan} | dict.fromkeys("1+#*@Xx\u2588", 1.0) | dict.fromkeys("0.-_Oo ", 0.0)


def spelt_out(table: Table) -> Table:
    """A table of one column with a unit for each character of its cells, as in 0110 or .##."""
    if table.frame.shape[1] != 1:
        return table
    cells = table.cells(table.frame.columns[0])
    lines = table.frame.iloc[:, 0].astype(str).tolist() if cells is None else cells.to_pylist()
    text = "".join(lines)
    if not set(text) <= set(UNITS) or re.search(r"-1|\d\.\d", text):
        return table
    if re.search("[0._Oo-]", text):
        # Where another character is the paper, spaces only spread the drawing out.
        lines = [line.replace(" ", "") for line in lines]
    else:
        # An editor may have removed the spaces that end a line.
        width = max(map(len, lines))
        lines = [line.ljust(width) if " " in text else line for line in lines]
    if odd := [row for row, line in enumerate(lines) if len(line) != len(lines[0])]:
        raise InputError(
            f"{table.place(odd[0])} has {len(lines[odd[0]]):,} units, but the first has "
            f"{len(lines[0]):,}; make them alike"
        )
    frame = as_table([[UNITS[character] for character in line] for line in lines]).frame
    return replace(table, frame=frame.set_axis(table.frame.index), named=False)


def as_grids(table: Table, units: int | None = None) -> Table:
    """A row for each block of lines. A lone block is one only if it has a memory's `units`."""
    if table.named or table.spelling is None or table.frame.shape[1] < 2:
        return table
    width, lines = table.frame.shape[1], table.spelling.lines[table.frame.index]
    starts = np.flatnonzero(np.diff(lines, prepend=-1) > 1)
    heights = pd.Series(np.diff(starts, append=len(lines)))
    height = int(heights.mode().iloc[-1])
    is_grids = height * width == units if units else len(heights) > 1 and height > 1
    if not is_grids:
        return table
    if (heights != height).any():
        # An empty line among rows that are patterns means nothing.
        if not units and (heights == height).sum() < 2:
            return table
        odd = int((heights != height).argmax())
        raise InputError(
            f"the grid at line {lines[starts[odd]]} has {heights[odd]} rows, but others have "
            f"{height}; make them alike, or remove the empty lines if each row is a pattern"
        )
    log.info("Taking each block of %d lines as one pattern of %d units.", height, height * width)
    return as_table(table.frame.to_numpy().reshape(-1, height, width))
