"""Training sliding trees to a size that synthesis confirms."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gatewood.kinds.allowance import Allowance, fewer_luts
from gatewood.models.aim import read_aim
from gatewood.models.picture.examples import PictureExamples
from gatewood.models.picture.golden import SlidingForest
from gatewood.models.picture.training import Trainer
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.needs import Needs
from gatewood.rtl.picture.layout import DEFAULT_CHIP
from gatewood.rtl.picture.size import needs

if TYPE_CHECKING:
    from gatewood.kinds.picture import Settings

LUTS_A_LANE = 90
"""A lane takes about 6 LUT4, so this keeps the adders to a fifteenth of the core."""
FEWEST_VOTING_CLOCKS = 512


def fit(examples: PictureExamples, settings: "Settings", options: CoreOptions) -> SlidingForest:
    """The best model whose core, built with `options`, is within `luts` and fits their board."""
    board, allowance = options.board, Allowance(settings, options, needs)

    def sizer(model: SlidingForest) -> SlidingForest | None:
        model = with_lanes(model, options)
        luts, cells, block_rams, _ = needs(model, options)
        is_lacking = (
            Needs(cells, block_rams).shortfall(board)
            if board
            else block_rams > DEFAULT_CHIP.block_rams
        )
        return None if is_lacking or luts > allowance.luts else model

    trainer = Trainer(
        examples, sizer, settings.seed, read_aim(settings, examples.labels, examples.classes)
    )
    model, amount = allowance.confirmed(trainer.fit(), trainer.trim)
    planned = needs(model, options)
    log.info(
        "The core takes %s LUT4, %d block RAMs, and %s clocks a picture.",
        amount,
        planned.block_rams,
        f"{planned.interval:,}",
    )
    return model


def shrink(model: SlidingForest, settings: "Settings", options: CoreOptions) -> dict[str, Any]:
    return fewer_luts(needs(model, options).luts)


def with_lanes(model: SlidingForest, options: CoreOptions) -> SlidingForest:
    """The fewest that add the votes in as many clocks as the pixels take, if those are cheap."""
    pixels, votes = model.planes.height * model.planes.width, model.votes.size
    clocks, most = max(pixels, FEWEST_VOTING_CLOCKS), 2 + 4 * len(model.trees) // LUTS_A_LANE
    model = replace(model, lanes=min(most, 1 + votes // clocks))
    while model.lanes < most and needs(model, options).interval > pixels + clocks:
        model = replace(model, lanes=model.lanes + 1)
    return model
