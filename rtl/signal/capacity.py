"""How much a reloadable signal core holds."""

from dataclasses import replace
from itertools import groupby
from math import ceil
from zlib import crc32

from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import MOST_LAG
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.reloading import ANSWER_SIZES, SPARE, answer_needs
from gatewood.rtl.sensors.size import sensor_needs
from gatewood.rtl.signal.layout import Layout, Sizes
from gatewood.rtl.signal.size import shortfall, stored_needs
from gatewood.rtl.tables import Capacity, check_fit

EXACT = ("window_samples", "signal_bits", "code_bits", *ANSWER_SIZES)
USUAL_COUNTS = {
    "instructions": 1280,
    "sample_instructions": 640,
    "state_words": 2048,
    "comparisons": 512,
    "literals": 1280,
    "trees": 540,
}
"""About the most that training gives. Room for more would only slow the stated rate."""
USUAL_WIDTHS = {"lag_steps": MOST_LAG, "vote_bits": 8, "threshold_bits": 11}
SPARE_SCALER_BITS = 1
"""For an offset."""
GROWTH = 1.02
BLOCK_RAMS_WITHOUT_A_BOARD = 29
"""What an UP5K has beside the link's."""
LONGEST_WORDS = 24
"""A board has little room for the text of its capacity."""


def reloadable_layout(model: SignalForest, options: CoreOptions) -> Layout:
    if held := options.capacity:
        layout = Layout.of(model, int(held.get("scaler_bits", 0)))
        check_fit(capacity_of(layout), held, EXACT)
        sizes = Sizes(*(int(held[name]) for name in Sizes._fields))
        return replace(layout, sizes=sizes, reloadable=True)
    widest = max(word.bits for word in model.source.words)
    layout = replace(Layout.of(model, widest + SPARE_SCALER_BITS), reloadable=True)
    return _grown(layout, options)


def capacity_of(layout: Layout) -> Capacity:
    model = layout.model
    types = groupby(str(replace(word, step=1)) for word in model.source.words)
    words = ", ".join(f"{len([*run])} {name}" for name, run in types)
    if len(words) > LONGEST_WORDS:
        words = f"mixed {crc32(words.encode()):08x}"
    exact = model.bank.window, model.bank.bits, model.target.width
    shape = dict(zip(EXACT, exact, strict=False)) | answer_needs(model.answer)
    return {"engine": "stored", "input": words, **shape, **layout.sizes._asdict()}


def _grown(layout: Layout, options: CoreOptions) -> Layout:
    """Every size grows at the same pace, until it is at its limit or the block RAM is full."""
    beside = sensor_needs(layout.model.source, options)[0].block_rams if options.sensor else 0

    def fits(layout: Layout) -> bool:
        needed = stored_needs(layout, options)
        if options.board:
            needed = needed._replace(block_rams=needed.block_rams + beside)
            return not shortfall(needed, options.board, reloadable=True)
        return needed.block_rams <= BLOCK_RAMS_WITHOUT_A_BOARD

    needs = layout.sizes._asdict()
    limits = {name: max(most, ceil(SPARE * needs[name])) for name, most in USUAL_COUNTS.items()}
    limits = USUAL_WIDTHS | limits
    while limits:
        for name, limit in [*limits.items()]:
            size = getattr(layout.sizes, name)
            sizes = layout.sizes._replace(**{name: min(ceil(GROWTH * size + 0.5), limit)})
            if size < limit and fits(larger := replace(layout, sizes=sizes)):
                layout = larger
            else:
                del limits[name]
    most = min(layout.sizes.sample_instructions, layout.sizes.instructions)
    return replace(layout, sizes=layout.sizes._replace(sample_instructions=most))
