"""What a sensor adds to a chip, so that a trainer can leave room for it."""

from gatewood.models.encoding.words import byte_count
from gatewood.models.recordings.source import Source
from gatewood.rtl.chip import clock_of, plan_clock
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.needs import Needs, block_rams
from gatewood.rtl.sensors.feed import match
from gatewood.rtl.sensors.program import plan_program
from gatewood.rtl.sensors.windows import SPARE_SAMPLES, depth_for

EXTRA_CELLS = 150
"""The reader, the windows and the display, less the link whose place they take."""


def sensor_needs(source: Source, options: CoreOptions) -> tuple[Needs, float]:
    """And the rate that the core must keep up with. Refuses a source that is not the sensor's."""
    board, pll = plan_clock(options)
    match(source, options.sensor)
    program = plan_program(options.sensor, board, clock_of(board, pll))
    bits = 8 * byte_count(sum(word.bits for word in source.words))
    depth = depth_for(source.window, source.hop, SPARE_SAMPLES)
    # The program has a memory, and so has the text.
    memories = block_rams(depth, bits, board) + 1 + (options.link != "none")
    return Needs(EXTRA_CELLS, memories), program.clock_hz / program.shortest_sample_clocks
