"""A line buffer in block RAM."""

from myhdl import block

from gatewood.rtl.lib.lfsr import lfsr, lfsr_bits, lfsr_states
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, widened
from gatewood.rtl.lib.stream import Logic, Wire, named, unsigned
from gatewood.rtl.lib.wires import delay
from gatewood.rtl.needs import SHALLOWEST_BLOCK_ROM
from gatewood.rtl.picture.layout import Layout


@block
def line_buffer(
    clk: Wire, restart: Wire, read: Wire, above: Wire, write: Wire, word: Wire, layout: Layout
) -> Logic:
    """Each cell has one `read` and then one `write`, of its `word`.

    A clock after a read, or pipelined two, `above` is the word of the cell a line before.
    """
    bits = lfsr_bits(layout.columns + 1)
    behind, ahead = unsigned(bits), unsigned(bits, lfsr_states(bits, layout.columns + 1)[-1])
    # Yosys builds a smaller memory from an ECP5's LUTs.
    depth = max(2**bits, SHALLOWEST_BLOCK_ROM * (2 if len(word) <= 8 else 1))
    port, data = WritePort(write, widened(ahead, index_bits(depth)), word), unsigned(len(word))
    return (
        named("line_read", lfsr(clk, restart, read, behind)),
        named("line_write", lfsr(clk, restart, write, ahead)),
        named("line_ram", memory(clk, behind, data, [0] * depth, port)),
        delay(clk, data, above, layout.pipelined),
    )
