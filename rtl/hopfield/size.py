"""What each engine needs of a board, estimated before anything is built.

The counts of cells are fitted to packed iCE40 designs. An ECP5 takes about as many LUTs.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.board import Board
from gatewood.rtl.hopfield.lanes import MatrixLayout
from gatewood.rtl.hopfield.overlaps import overlap_bits
from gatewood.rtl.needs import SMALL_CHIP_LUTS, Needs, block_rams
from gatewood.rtl.reloading import with_loading

MOST_TURNS = 8
"""With more, the flip-driven engine would take a cue more slowly than the link can send it."""
CONTROL_CELLS = 150
THRESHOLD_CELLS = 5
"""For each unit, where the surest go first."""
THRESHOLD_SHARE = 1 / 8
"""Their wires are short, so this share of a large chip takes them beyond its usual room."""


def flip_needs(
    layout: MatrixLayout, board: Board, reloadable: bool = False, surest: bool = False
) -> Needs:
    cells = layout.units * (layout.field_bits + 15) + layout.lanes * (2 * layout.weight_bits + 1)
    if surest:
        spare = int(THRESHOLD_SHARE * board.luts) if board.luts >= SMALL_CHIP_LUTS else 0
        cells += max(0, THRESHOLD_CELLS * layout.units - spare)
    rams = block_rams(layout.units * layout.turns, layout.row_bits, board)
    needs = Needs(cells + CONTROL_CELLS, rams)
    return with_loading(needs, layout.row_bits) if reloadable else needs


def widest_layout(
    layout: MatrixLayout, board: Board, reloadable: bool = False, surest: bool = False
) -> MatrixLayout:
    """The most lanes that fit the board, or if none do, the layout that needs least."""
    layouts = [replace(layout, turns=turns) for turns in range(1, MOST_TURNS + 1)]
    needs = {each: flip_needs(each, board, reloadable, surest) for each in layouts}
    fitting = (each for each in layouts if not needs[each].shortfall(board))
    return next(fitting, min(layouts, key=lambda each: needs[each][::-1]))


def overlap_needs(units: int, patterns: int, dense: bool, board: Board) -> Needs:
    cells = patterns * (overlap_bits(units) * (2 if dense else 3) + 6) + CONTROL_CELLS
    return Needs(cells, block_rams(units, patterns, board) + block_rams(units, 2, board))


def reloadable_overlap_needs(units: int, patterns: int, dense: bool, board: Board) -> Needs:
    """Each pattern can be written and switched off, and their count has a block RAM."""
    cells, rams = overlap_needs(units, patterns, dense, board)
    return with_loading(Needs(cells + 5 * patterns, rams + 1), 0)


def parallel_needs(weights: NDArray, surest: bool) -> Needs:
    ones = int(np.bitwise_count(weights).sum())
    for_a_unit = 3 * MatrixLayout.of(weights).field_bits + 12 + 2 * THRESHOLD_CELLS * surest
    return Needs(int(1.5 * ones) + len(weights) * for_a_unit)
