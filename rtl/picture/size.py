"""What a picture's core takes, estimated before anything is built."""

from typing import NamedTuple

from gatewood.models.picture.golden import SlidingForest
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.picture.layout import Layout


class PictureNeeds(NamedTuple):
    luts: int
    """LUT4 + 2 x CCU2C on an ECP5, with the memories in block RAM."""
    cells: int
    """The logic cells on the board, or with none on an UP5K, without the link."""
    block_rams: int
    interval: int


def needs(model: SlidingForest, options: CoreOptions) -> PictureNeeds:
    layout = Layout(model, options)
    votes, (rams, banks) = layout.votes, layout.votes.blocks(layout.family)
    trees = sum(1 + (len(tree.literals) + 1) // 3 for tree in model.trees)
    spans = {region[:2] for region in layout.regions}, {region[2:] for region in layout.regions}
    luts = 40 + trees + sum(map(len, spans)) + 3 * len(layout.heights)
    luts += len(layout.regions) * (not layout.pipelined)
    luts += 10 * len(layout.channels - {"grey"}) + 20 * model.planes.colour
    luts += 2 * layout.block_sum_bits * len(layout.bands) * (model.planes.block > 1)
    luts += (votes.lanes - 1) * (votes.vote_bits + 2) + 2 * votes.score_bits
    registers = sum(layout.reach.values()) + (layout.lines + layout.columns) // 2 + 70
    cells = luts + registers + votes.row_bits * (1 + 2 * banks // 3)
    cells = cells if layout.family == "ice40" else luts
    return PictureNeeds(luts, cells, rams + layout.pixel_rams, layout.interval)
