"""The one memory block, in the form from which synthesis infers block RAM on both families."""

from collections.abc import Sequence
from dataclasses import dataclass

from myhdl import Constant, always, block, intbv

from gatewood.rtl.lib.signals import index_bits, widened
from gatewood.rtl.lib.stream import Logic, Wire, unsigned
from gatewood.rtl.needs import SHALLOWEST_BLOCK_ROM


@dataclass(frozen=True)
class WritePort:
    """`data` is stored at `address` on each clock at which `enable` is high."""

    enable: Wire
    address: Wire
    data: Wire


@block
def memory(
    clk: Wire, address: Wire, data: Wire, content: Sequence[int], write: WritePort | None = None
) -> Logic:
    """`data` answers `address` a clock later. It keeps its value if that word is being written.

    The memory starts out holding `content`, and no address may lie beyond that. With no `write`
    port it is a ROM.
    """
    # Words are signals: MyHDL makes a tuple of numbers a case statement, which Icarus searches on
    # every clock. GHDL 2.0 cannot synthesise a memory of one word.
    padded = [*content, *[0] * ((2 if write else SHALLOWEST_BLOCK_ROM) - len(content))]
    width, index = len(data), widened(address, index_bits(len(padded)))
    if write is None:
        words = [Constant(intbv(word)[width:]) for word in padded]

        @always(clk.posedge)
        def read() -> None:
            data.next = words[index]

        return read

    words = [unsigned(width, word) for word in padded]

    @always(clk.posedge)
    def access() -> None:
        if write.enable:
            words[write.address].next = write.data
        # Block RAM does not define a read of the word being written, and this rules it out.
        if not (write.enable and write.address == index):
            data.next = words[index]

    return access
