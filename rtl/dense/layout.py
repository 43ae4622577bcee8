"""How a model's layers lie across the engine's lanes, and what that takes of a board."""

from itertools import accumulate
from typing import NamedTuple

from gatewood.boards.board import Board
from gatewood.models.dense.golden import TOP, Shape
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.needs import FILL, Needs, block_rams, fullness

LANES = (1, 2, 4, 8, 16, 32)
LANES_WITHOUT_A_BOARD = 8
WORTH = 1.1
"""More lanes must be this much quicker."""
MOST_WEIGHTS = 2**21
RAMP_BITS = 44
"""A ramp's entry in its table, but for the index of its field."""
RAMP_STAGES = 3
"""The clocks from the first use of a ramp's entry to its last."""


class Layout(NamedTuple):
    """A layer's inputs lie in rows of `lanes`, and a unit takes a clock for each row."""

    shape: Shape
    lanes: int

    @property
    def rows(self) -> list[int]:
        """For each layer."""
        return [-(-inputs // self.lanes) for inputs, _ in self.shape.layers]

    @property
    def steps(self) -> list[int]:
        """For each layer, the rows of its weights."""
        return [rows * units for rows, units in zip(self.rows, self.shape.units, strict=True)]

    @property
    def last_rows(self) -> tuple[int, ...]:
        return tuple(end - 1 for end in accumulate(self.rows))

    @property
    def last_steps(self) -> tuple[int, ...]:
        return tuple(end - 1 for end in accumulate(self.steps))

    @property
    def dot_clocks(self) -> int:
        """From a step to its row's dot product: memory, operands, products, and the adder tree."""
        return 3 + (self.lanes - 1).bit_length()

    @property
    def latency(self) -> int:
        loading = self.shape.ramps + RAMP_STAGES + 2 if self.shape.ramps else 0
        return loading + sum(self.steps) + len(self.steps) * (self.dot_clocks + 6)

    @property
    def interval(self) -> int:
        return self.shape.fields + self.latency

    def needs(self, board: Board) -> Needs:
        """Cells are fitted to packed iCE40 designs. A few rows may need no block RAM."""
        shape, row_bits = self.shape, 8 * self.lanes
        cells = 480 + self.lanes * (25 if board.dsps else 170)
        memories = [(sum(self.steps), row_bits), (sum(self.rows), row_bits), (sum(shape.units), 32)]
        if hidden := len(shape.units) - 1:
            memories.append((hidden * (TOP + 1), 8))
        if shape.ramps:
            cells += 170
            memories += [
                (shape.fields, 16),
                (shape.ramps + RAMP_STAGES, RAMP_BITS + index_bits(shape.fields)),
            ]
        return Needs(cells, sum(block_rams(*memory, board) for memory in memories))

    def shortfall(self, board: Board) -> str:
        return self.needs(board).shortfall(board, fullness(board, FILL))


def choose_layout(shape: Shape, board: Board | None) -> Layout:
    """The quickest that fits, with a DSP block for each lane if the board has any.

    If none fits, it is the one that needs least.
    """
    most = (board.dsps or LANES_WITHOUT_A_BOARD) if board else LANES_WITHOUT_A_BOARD
    layouts = [Layout(shape, lanes) for lanes in LANES if lanes <= most]
    if board:
        fitting = [each for each in layouts if not each.shortfall(board)]
        layouts = fitting or [min(layouts, key=lambda each: each.needs(board)[::-1])]
    quickest = min(each.interval for each in layouts)
    return next(each for each in layouts if each.interval <= WORTH * quickest)


def shortfall(shape: Shape, board: Board | None) -> str:
    """Why a model of this shape cannot be built, or nothing if it can."""
    if board and (reason := choose_layout(shape, board).shortfall(board)):
        return f"does not fit {board.name}: with {shape.weights:,} weights it {reason}"
    if shape.weights > MOST_WEIGHTS:
        return f"has {shape.weights:,} weights, and the limit is {MOST_WEIGHTS:,}"
    return ""
