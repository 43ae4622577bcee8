"""How a model's layers lie across the engine's lanes, and what that takes of a board."""

from itertools import accumulate
from math import ceil
from typing import NamedTuple

from gatewood.boards.board import Board
from gatewood.boards.protocol import BYTE_BITS, DEFAULT_BAUD
from gatewood.models.dense.golden import TOP, Shape
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.needs import Needs, block_rams
from gatewood.rtl.reloading import with_loading

LANES = (1, 2, 4, 8, 16, 32)
LANES_WITHOUT_A_BOARD = 8
CLOCK_HZ_WITHOUT_A_BOARD = 12_000_000
"""That of the slowest boards, on which the link leaves a core the fewest clocks."""
LEAST_SPEEDUP = 1.1
"""More lanes must be this much quicker."""
MOST_WEIGHTS = 2**21
HALF_BITS = 2
FEWEST_PLAIN_FIELDS = 128
"""So many fields that need no ramps are pixels, which will need none the next time either."""
RAMP_STAGES = 3
"""The clocks from the first use of a ramp's entry to its last."""


class LaneLayout(NamedTuple):
    """A layer's inputs lie in rows of `lanes`, and a unit takes a clock for each row."""

    shape: Shape
    lanes: int
    reloadable: bool = False

    @property
    def ramp_bits(self) -> int:
        """Of an entry. In a reloadable core it may name half of a field."""
        halves = HALF_BITS * (self.reloadable and not self.shape.raw_bits)
        return self.shape.ramp_format.bits + index_bits(self.shape.fields) + halves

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

    @property
    def luts(self) -> int:
        """More than its LUT4s on ECP5, with multipliers in LUTs and large tables in block RAM.

        The constants are fitted to synthesised cores, which benchmarks/dense_size.py compares.
        """
        shape, steps, rows = self.shape, sum(self.steps), sum(self.rows)
        counter_bits = sum(map(index_bits, (steps, rows, sum(shape.units))))
        hidden, is_quantity = len(shape.units) - 1, shape.units[-1] == 1
        luts = 105 + 180 * self.lanes + 4 * counter_bits + _lut_ram(rows, 8 * self.lanes)
        # Weights that fill several block RAMs need multiplexers between those.
        luts += 140 * (hidden > 0) + 50 * is_quantity + shape.weights // 200
        if shape.ramps:
            luts += _ramp_luts(shape) + _lut_ram(shape.fields, shape.beat_bits)
        # A table of no more than 256 bytes is built from LUTs.
        return luts + 60 * (hidden == 1) + steps * (self.lanes == 1 and steps <= 256)

    def needs(self, board: Board) -> Needs:
        """Cells are fitted to packed iCE40 designs. A few rows may need no block RAM."""
        shape, row_bits = self.shape, 8 * self.lanes
        cells = 480 + self.lanes * (25 if board.dsps else 170)
        memories = [(sum(self.steps), row_bits), (sum(self.rows), row_bits), (sum(shape.units), 32)]
        if hidden := len(shape.units) - 1:
            memories.append((hidden * (TOP + 1), 8))
        if shape.ramps:
            cells += _ramp_luts(shape)
            memories += [
                (shape.fields, shape.beat_bits),
                (shape.ramps + RAMP_STAGES, self.ramp_bits),
            ]
        needs = Needs(cells, sum(block_rams(*memory, board) for memory in memories))
        return with_loading(needs, max(row_bits, self.ramp_bits)) if self.reloadable else needs

    def shortfall(self, board: Board) -> str:
        return self.needs(board).shortfall(board)


def _ramp_luts(shape: Shape) -> int:
    return 60 + 10 * shape.raw_bits if shape.raw_bits else 170


def _lut_ram(depth: int, width: int) -> int:
    """Yosys builds a RAM from under 32 slices of 16 x 4 bits, and a larger one from block RAM."""
    slices = -(-depth // 16) * -(-width // 4)
    return 11 * slices if slices < 32 else 0


def choose_layout(
    shape: Shape,
    board: Board | None,
    luts: int | None = None,
    *,
    quickest: bool = False,
    mhz: float | None = None,
    reloadable: bool = False,
) -> LaneLayout:
    """Within a board or a budget of `luts`, the fewest lanes that keep up with the link.

    It is the quickest that fits where that is asked for, where none keeps up, or where nothing
    limits the size. If none fits, it is the one that needs least.
    """
    most = (board and board.dsps) or LANES_WITHOUT_A_BOARD
    layouts = [LaneLayout(shape, lanes, reloadable) for lanes in LANES if lanes <= most]
    layouts = [each for each in layouts if not luts or each.luts <= luts] or layouts[:1]
    if board:
        fitting = [each for each in layouts if not each.shortfall(board)]
        layouts = fitting or [min(layouts, key=lambda each: each.needs(board)[::-1])]
    enough = LEAST_SPEEDUP * min(each.interval for each in layouts)
    if (board or luts) and not quickest:
        enough = max(enough, _link_clocks(shape, board, mhz))
    return next(each for each in layouts if each.interval <= enough)


def _link_clocks(shape: Shape, board: Board | None, mhz: float | None) -> float:
    """Those in which the link brings one input word."""
    hz, baud = (board.clock_hz, board.baud) if board else (CLOCK_HZ_WITHOUT_A_BOARD, DEFAULT_BAUD)
    return shape.fields * shape.beat_bits // 8 * BYTE_BITS * (mhz * 1e6 if mhz else hz) / baud


def with_room(shape: Shape, share: float = 1) -> Shape:
    """With a share of the fields and ramps that training on other rows may add."""
    fields, inputs = shape.fields, shape.ramps or shape.fields
    more_fields = 0 if shape.raw_bits else ceil(share * (2 + fields / 4))
    if not shape.ramps and (fields >= FEWEST_PLAIN_FIELDS or share < 1):
        return shape._replace(fields=fields + more_fields // 2)
    more_ramps = ceil(share * (min(fields, 32) + inputs / 4))
    return shape._replace(fields=fields + more_fields, ramps=inputs + more_ramps)


def shortfall(
    shape: Shape, board: Board | None, luts: int | None = None, reloadable: bool = False
) -> str:
    """Why a model of this shape cannot be built, or nothing if it can."""
    layout = choose_layout(shape, board, luts, reloadable=reloadable)
    if luts and layout.luts > luts:
        return f"needs {layout.luts:,} LUT4 even with one lane, and the budget is {luts:,}"
    if board and (reason := layout.shortfall(board)):
        return f"does not fit {board.name}: with {shape.weights:,} weights it {reason}"
    if shape.weights > MOST_WEIGHTS:
        return f"has {shape.weights:,} weights, and the limit is {MOST_WEIGHTS:,}"
    return ""
