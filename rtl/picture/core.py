"""The core of a sliding forest: it watches a picture pass, and then counts the votes."""

from dataclasses import dataclass
from typing import Any

from myhdl import always, always_comb, block

from gatewood.models.picture.golden import SlidingForest
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.lib.votes.engine import vote_engine
from gatewood.rtl.lib.wires import delay
from gatewood.rtl.picture.layout import Layout
from gatewood.rtl.picture.planes import block_means
from gatewood.rtl.picture.scan import Axis, follow
from gatewood.rtl.picture.size import planned_luts
from gatewood.rtl.picture.trees import forest, regions
from gatewood.rtl.picture.window import Window, slide


@dataclass(frozen=True, kw_only=True)
class PictureCore(Core):
    model: SlidingForest
    layout: Layout
    counts_block_ram_apart = True

    @block
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        return _picture(clk, rst, s_axis, m_axis, self.layout)

    def details(self) -> dict[str, Any]:
        return {"lanes": self.layout.votes.lanes, "planned_luts": planned_luts(self.layout)}


def plan_core(model: SlidingForest, options: CoreOptions) -> PictureCore:
    layout = Layout(model, options)
    return PictureCore(
        model=model,
        input=Port.for_word(model.input_bits, 8 * model.planes.bands),
        output=Port.for_word(model.output_bits),
        latency=layout.latency,
        interval=layout.interval,
        layout=layout,
    )


@block
def _picture(clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, layout: Layout) -> Logic:
    """Takes a pixel every clock, and after a picture's last, none until its answer is taken.

    The fall of `ready` follows the last pixel down the pipeline, and starts the vote.
    """
    planes, votes = layout.model.planes, layout.votes
    x, y = Axis(planes.width, planes.block), Axis(planes.height, planes.block)
    ready, idle, watching = flag(True), flag(True), flag(True)
    restart, clear, taken, line_ends, closes = (flag() for _ in range(5))
    beat, window = unsigned(len(s_axis.tdata)), Window(layout)
    enables = {region: flag() for region in layout.regions}
    heads = [flag() for _ in range(votes.lanes)]

    @always_comb
    def handshake() -> None:
        restart.next = rst or (m_axis.tvalid and m_axis.tready)
        s_axis.tready.next = ready
        beat.next = s_axis.tdata
        taken.next = s_axis.tvalid and ready

    @always_comb
    def locate() -> None:
        line_ends.next = taken and x.last
        closes.next = taken and x.closes and y.closes

    @always(clk.posedge)
    def receive() -> None:
        ready.next = restart or (ready and not (line_ends and y.last))

    parts = [
        follow(clk, restart, taken, x),
        follow(clk, restart, line_ends, y),
        delay(clk, ready, idle, layout.flag_clock - votes.rom_clocks, restart),
        delay(clk, idle, watching, votes.rom_clocks, restart),
        forest(clk, clear, watching, enables, window, heads, layout),
        named("vote", vote_engine(clk, restart, idle, heads, m_axis, votes)),
    ]
    # What is read depends on the model, and MyHDL would warn of the rest.
    beat.read = closes.read = x.opens.read = y.opens.read = True
    if enables:
        cell = pixel = {band: beat(8 * band + 8, 8 * band) for band in layout.bands}
        if planes.block > 1:
            cell = {band: unsigned(8) for band in pixel}
            parts.append(block_means(clk, restart, taken, x, y, pixel, cell, layout))
        parts += [
            slide(clk, restart, closes, cell, window, layout),
            regions(clk, restart, ready, closes, x, y, enables, layout),
            delay(clk, restart, clear, layout.pipelined),
        ]
    return handshake, locate, receive, parts
