"""The room that a board has for a core, and what a core needs, before anything is built."""

from typing import NamedTuple

from gatewood.boards.board import Board

FILL = 0.8
"""Past this share of a chip's logic, placing and routing may not finish."""
SMALL_CHIP_LUTS, SMALL_CHIP_FILL = 2000, 0.92
"""The placer still finds room in a small chip at a fullness that stalls it in a large one."""
LINK_CELLS = 250
"""The link, the reset and the LEDs."""
SHALLOWEST_BLOCK_ROM = 256
"""Yosys may build a shallower table from LUTs, by the thousand."""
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
        if self.block_rams > board.block_rams:
            return f"needs {self.block_rams:,} block RAMs, and there are {board.block_rams}"
        if self.cells > room(board):
            return f"needs about {self.cells:,} logic cells, and there is room for {room(board):,}"
        return ""


def room(board: Board) -> int:
    """The logic cells that a core of any kind may take."""
    fill = SMALL_CHIP_FILL if board.luts < SMALL_CHIP_LUTS else FILL
    return max(0, int(fill * board.luts) - LINK_CELLS)


def block_rams(depth: int, width: int, board: Board) -> int:
    depth = max(depth, SHALLOWEST_BLOCK_ROM)
    return min(-(-depth // deep) * -(-width // wide) for deep, wide in BLOCK_SHAPES[board.family])
