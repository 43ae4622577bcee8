"""What each engine needs of a board, estimated before anything is built.

The counts of cells are fitted to packed iCE40 designs. An ECP5 takes about as many LUTs.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.board import Board
from gatewood.rtl.hopfield.lanes import Layout
from gatewood.rtl.hopfield.overlaps import overlap_bits
from gatewood.rtl.hopfield.shared import SHALLOWEST_BLOCK_ROM

MOST_TURNS = 8
"""With more, the flip-driven engine would take a cue more slowly than the link can send it."""
FILL = 0.82
"""Past this share of a chip's logic, placing may not finish."""
LINK_CELLS, CONTROL_CELLS = 350, 150
BLOCK_SHAPES = {
    "ice40": [(256, 16), (512, 8), (1024, 4), (2048, 2)],
    "ecp5": [(512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)],
}
"""The depths and widths that a block RAM can take."""


class Needs(NamedTuple):
    cells: int
    block_rams: int = 0

    def shortfall(self, board: Board) -> str:
        """Why the board is too small, or nothing if it is not."""
        room = max(0, int(FILL * board.luts) - LINK_CELLS)
        if self.block_rams > board.block_rams:
            return f"needs {self.block_rams:,} block RAMs, and there are {board.block_rams}"
        if self.cells > room:
            return f"needs about {self.cells:,} logic cells, and there is room for {room:,}"
        return ""


def _block_rams(depth: int, width: int, board: Board) -> int:
    depth = max(depth, SHALLOWEST_BLOCK_ROM)
    return min(-(-depth // deep) * -(-width // wide) for deep, wide in BLOCK_SHAPES[board.family])


def flip_needs(layout: Layout, board: Board) -> Needs:
    cells = layout.units * (layout.field_bits + 15) + layout.lanes * (2 * layout.weight_bits + 1)
    return Needs(
        cells + CONTROL_CELLS, _block_rams(layout.units * layout.turns, layout.row_bits, board)
    )


def widest_layout(layout: Layout, board: Board) -> Layout:
    """The most lanes that fit the board, or if none do, the layout that needs least."""
    layouts = [replace(layout, turns=turns) for turns in range(1, MOST_TURNS + 1)]
    fitting = (each for each in layouts if not flip_needs(each, board).shortfall(board))
    return next(fitting, min(layouts, key=lambda each: flip_needs(each, board)[::-1]))


def overlap_needs(units: int, patterns: int, dense: bool, board: Board) -> Needs:
    cells = patterns * (overlap_bits(units) * (2 if dense else 3) + 6) + CONTROL_CELLS
    return Needs(cells, _block_rams(units, patterns, board) + _block_rams(units, 2, board))


def parallel_needs(weights: NDArray) -> Needs:
    ones = int(np.bitwise_count(weights).sum())
    return Needs(int(1.5 * ones) + len(weights) * (3 * Layout.of(weights).field_bits + 12))
