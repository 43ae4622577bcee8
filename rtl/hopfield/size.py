"""What each engine needs of a board, estimated before anything is built.

The counts of cells are fitted to packed iCE40 designs. An ECP5 takes about as many LUTs.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.board import Board
from gatewood.rtl.hopfield.lanes import MatrixLayout
from gatewood.rtl.hopfield.overlaps import overlap_bits
from gatewood.rtl.needs import Needs, block_rams
from gatewood.rtl.reloading import with_loading

MOST_TURNS = 8
"""With more, the flip-driven engine would take a cue more slowly than the link can send it."""
CONTROL_CELLS = 150


def flip_needs(layout: MatrixLayout, board: Board, reloadable: bool = False) -> Needs:
    cells = layout.units * (layout.field_bits + 15) + layout.lanes * (2 * layout.weight_bits + 1)
    rams = block_rams(layout.units * layout.turns, layout.row_bits, board)
    needs = Needs(cells + CONTROL_CELLS, rams)
    return with_loading(needs, layout.row_bits) if reloadable else needs


def widest_layout(layout: MatrixLayout, board: Board, reloadable: bool = False) -> MatrixLayout:
    """The most lanes that fit the board, or if none do, the layout that needs least."""
    layouts = [replace(layout, turns=turns) for turns in range(1, MOST_TURNS + 1)]
    needs = {each: flip_needs(each, board, reloadable) for each in layouts}
    fitting = (each for each in layouts if not needs[each].shortfall(board))
    return next(fitting, min(layouts, key=lambda each: needs[each][::-1]))


def overlap_needs(units: int, patterns: int, dense: bool, board: Board) -> Needs:
    cells = patterns * (overlap_bits(units) * (2 if dense else 3) + 6) + CONTROL_CELLS
    return Needs(cells, block_rams(units, patterns, board) + block_rams(units, 2, board))


def reloadable_overlap_needs(units: int, patterns: int, dense: bool, board: Board) -> Needs:
    """Each pattern can be written and switched off, and their count has a block RAM."""
    cells, rams = overlap_needs(units, patterns, dense, board)
    return with_loading(Needs(cells + 5 * patterns, rams + 1), 0)


def parallel_needs(weights: NDArray) -> Needs:
    ones = int(np.bitwise_count(weights).sum())
    return Needs(int(1.5 * ones) + len(weights) * (3 * MatrixLayout.of(weights).field_bits + 12))
