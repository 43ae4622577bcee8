"""What a picture's core takes, estimated before anything is built, as fitted to Yosys's results."""

from typing import NamedTuple

from gatewood.models.picture.golden import SlidingForest
from gatewood.models.picture.planes import EDGES, Plane
from gatewood.models.scoring import with_scores
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.lfsr import lfsr_bits
from gatewood.rtl.lib.votes.size import adder_luts, vote_cells, vote_luts
from gatewood.rtl.picture.layout import Layout
from gatewood.rtl.threshold import THRESHOLD_LUTS

CONTROL_LUTS, BLOCK_CONTROL_LUTS = 12, 20
CONTROL_CELLS = 10
TREES_PER_STRAY_CELL = 10


class PictureNeeds(NamedTuple):
    luts: int
    """LUT4 + 2 x CCU2C on an ECP5, with the memories in block RAM."""
    cells: int
    """The logic cells on the board, or with none on an UP5K, without the link."""
    block_rams: int
    interval: int


def needs(model: SlidingForest, options: CoreOptions) -> PictureNeeds:
    layout = Layout(with_scores(model, options.scores, options.adjustable_threshold), options)
    votes, before_votes = layout.votes, _luts(layout)
    before_votes += THRESHOLD_LUTS * options.adjustable_threshold
    cells = luts = before_votes + vote_luts(votes, "ecp5")
    if layout.family == "ice40":
        cells = before_votes + _bare_cells(layout) + vote_cells(votes)
    rams = layout.pixel_rams + votes.blocks(layout.family)[0]
    return PictureNeeds(luts, cells, rams, layout.interval)


def planned_luts(layout: Layout) -> dict[str, int]:
    """By part."""
    trees = sum(tree_luts(len(tree.literals)) for tree in layout.model.trees)
    votes = vote_luts(layout.votes, "ecp5")
    return {"planes and regions": _luts(layout) - trees, "trees": trees, "votes": votes}


def tree_luts(literals: int) -> int:
    """The AND, and one for the flag."""
    return 1 + (literals + 1) // 3


def threshold_luts(plane: Plane) -> int:
    """The bits below the threshold's lowest one do not matter."""
    bits = 8 if plane.channel == "grey" else 9
    code = plane.threshold | 2 ** (bits - 1)
    return (bits - (code & -code).bit_length() + 2) // 3


def _spans(layout: Layout) -> int:
    return sum(len({region[i : i + 2] for region in layout.regions}) for i in (0, 2))


def _line_buffers(layout: Layout) -> int:
    return bool(layout.line_bits) + (layout.model.planes.block > 1)


def _luts(layout: Layout) -> int:
    """Of all but the vote engine."""
    planes = layout.model.planes
    luts = CONTROL_LUTS + sum(tree_luts(len(tree.literals)) for tree in layout.model.trees)
    luts += _spans(layout) + len(layout.regions) * (not layout.pipelined)
    luts += sum(threshold_luts(planes.planes[plane]) for plane in layout.heights)
    luts += _line_buffers(layout) * (3 + lfsr_bits(layout.columns + 1))
    greys = planes.colour and bool(layout.channels - {"red", "blue"})
    luts += adder_luts(9) * (len(layout.channels - {"grey"}) + 2 * greys)
    if planes.block > 1:
        luts += BLOCK_CONTROL_LUTS + 2 * layout.block_sum_bits * len(layout.bands)
    return luts


def _bare_cells(layout: Layout) -> int:
    """What an iCE40 adds to `_luts`: flip-flops with no LUT, and gates built into an ECP5."""
    planes, votes, edges = layout.model.planes, layout.votes, layout.channels & EDGES
    cells = CONTROL_CELLS + len(layout.model.trees) // TREES_PER_STRAY_CELL
    cells += sum(layout.reach.values()) + (layout.lines + layout.columns) // 2
    cells += votes.lanes * votes.steps - len(layout.model.trees)
    cells += (_spans(layout) + 3) * (layout.flag_clock - 1)
    cells += 2 * _line_buffers(layout) * lfsr_bits(layout.columns + 1)
    cells += layout.line_bits * (1 + layout.plane_clock - layout.tone_clock)
    cells += 8 * (len(layout.channels - {"grey"}) + ("across" in edges) + bool(edges))
    if planes.block > 1:
        cells += (
            len(layout.bands)
            * (8 + layout.block_sum_bits * layout.pipelined)
            * (layout.cell_clock - 1)
        )
    if layout.pipelined:
        cells += 2 * len(layout.regions) + len(layout.reach) + 8 * (len(edges) + planes.colour)
    return cells
