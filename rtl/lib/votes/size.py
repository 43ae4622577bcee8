"""What the vote engine takes, as fitted to Yosys's results."""

from gatewood.rtl.lib.lfsr import lfsr_bits
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.votes.layout import VoteLayout

CONTROL_LUTS = 11


def adder_luts(bits: int) -> int:
    """For a sum of so many bits. A carry cell holds two, and a short sum gets none."""
    return bits + bits % 2 if bits > 4 else bits + (bits == 4)


def vote_luts(layout: VoteLayout, family: str) -> int:
    def tree(lanes: int) -> int:
        if lanes == 1:
            return 0
        return adder_luts(layout.sum_bits(lanes)) + tree(lanes // 2) + tree(lanes - lanes // 2)

    counters = [index_bits(layout.classes), *[index_bits(layout.depth)] * layout.packed]
    adders = [*counters, layout.score_bits, layout.score_bits + 1]
    multiplexer = layout.row_bits * (3 * layout.blocks(family)[1] // 4)
    luts = CONTROL_LUTS + tree(layout.lanes) + sum(map(adder_luts, adders)) + multiplexer
    return luts + _lead_luts(layout)


def _lead_luts(layout: VoteLayout) -> int:
    """Of many classes, the runner-up is compared and chosen, and then subtracted."""
    if not layout.word:
        return 0
    return layout.score_bits * ((1 if layout.classes == 2 else 4) + bool(layout.word.unsure))


def vote_cells(layout: VoteLayout) -> int:
    """On iCE40, where a flip-flop with no LUT takes a cell, and so does a subtrahend's bit."""
    counters = index_bits(layout.classes) + index_bits(layout.depth) + lfsr_bits(layout.steps)
    waiting = (2 ** (layout.sum_clocks - 1) - layout.lanes) * layout.vote_bits
    registers = (1 + layout.pipelined) * (layout.row_bits + layout.score_bits) + layout.lead
    registers += 2 * layout.score_bits * bool(layout.word)
    return vote_luts(layout, "ice40") + counters + waiting + registers + layout.score_bits
